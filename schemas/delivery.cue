package schemas

#Delivery: {
	// The GitOps controller.
	tool!: "argocd" | "flux"
	// The Git repository that holds the project.
	repoURL!: #Text
	// The branch, tag or commit to sync.
	revision: *"main" | #Text
}
