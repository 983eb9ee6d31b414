package fieldpath

// Stack is the path of a walk through a tree. It is only written out when it is needed.
type Stack struct {
	steps []step
}

type step struct {
	key string
	// index is negative for a key.
	index int
}

// PushKey enters a field of a map.
func (s *Stack) PushKey(key string) {
	s.steps = append(s.steps, step{key: key, index: -1})
}

// PushIndex enters an item of a list.
func (s *Stack) PushIndex(i int) {
	s.steps = append(s.steps, step{index: i})
}

// Pop leaves what was last entered.
func (s *Stack) Pop() {
	s.steps = s.steps[:len(s.steps)-1]
}

func (s *Stack) String() string {
	path := ""
	for _, step := range s.steps {
		if step.index < 0 {
			path = Child(path, step.key)
		} else {
			path = Index(path, step.index)
		}
	}
	return path
}
