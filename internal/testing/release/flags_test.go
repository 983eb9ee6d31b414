package release

import (
	"regexp"
	"strings"
	"testing"
)

var (
	helpCommand = regexp.MustCompile(`(?m)^  ([a-z-]+) +[A-Z]`)
	helpFlag    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)(\[=| \S+)?`)
)

func TestEveryReleasedCommandAndFlagRemains(t *testing.T) {
	t.Parallel()
	c := &checkout{t: t, home: t.TempDir(), dir: t.TempDir()}
	assertRecorded(t, "flags", append(c.usages("precast"), c.usages("precast-agent")...))
}

// usages lists a command and its subcommands, each with every flag and every choice that its help shows.
func (c *checkout) usages(command string) []string {
	result := c.mustRun(command + " --help")
	help := result.stdout + result.stderr
	_, help, _ = strings.Cut(help, "Usage")
	usages := []string{command}
	for _, match := range helpFlag.FindAllStringSubmatch(help, -1) {
		short, long, value := match[1], match[2], match[3]
		usage := command + " " + long
		if short != "" {
			usages = append(usages, usage+" is also "+short)
		}
		if value == "" || value == "[=" {
			usages = append(usages, usage)
		} else {
			usages = append(usages, usage+" VALUE")
		}
		if strings.Contains(value, "|") {
			for choice := range strings.SplitSeq(strings.TrimSpace(value), "|") {
				usages = append(usages, usage+" "+choice)
			}
		}
	}
	for _, match := range helpCommand.FindAllStringSubmatch(help, -1) {
		if subcommand := match[1]; subcommand != "precast" && subcommand != "help" && subcommand != "completion" {
			usages = append(usages, c.usages(command+" "+subcommand)...)
		}
	}
	return usages
}
