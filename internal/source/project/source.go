package project

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/build/spec"
	"github.com/precast-run/precast/internal/core/apply"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/git"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/tree"
	"github.com/precast-run/precast/internal/source"
)

// Fleet implements [source.Source].
func (p *Project) Fleet() (*spec.Fleet, finding.List) {
	fleet := &spec.Fleet{
		Tree: p.Tree, Finder: *p.finder(p.Tree), Lock: p.Lock, Clusters: p.ClustersByName, Apps: p.Apps,
		Values: p.Node.Get("spec", "values"), Namespace: p.Namespace, Distributions: p.Distributions,
		AgentImage: p.Agent.Image, Delivery: p.Delivery.summary(),
		Admission: p.Admission, External: p.External, Waivers: p.Waivers, Schemas: p.Schemas,
	}
	var findings finding.List
	fleet.Policies, findings = p.policies()
	return fleet, findings
}

func (d *Delivery) summary() spec.Delivery {
	if d == nil {
		return spec.Delivery{}
	}
	summary := spec.Delivery{
		Policy:    apply.Policy{Tool: d.Tool, Prunes: d.Prune, Decrypts: d.Flux.Decryption != nil},
		Namespace: d.Namespace, Account: d.Flux.ServiceAccountName, PostBuild: d.Node.Get("flux", "postBuild"),
	}
	if d.Tool == generators.ArgoCD {
		summary.Account = d.ArgoCD.Project
	}
	return summary
}

// At implements [source.Source]. It passes over spec.requiredVersion,
// since the change may be the one that moves to this version of precast.
func (p *Project) At(ctx context.Context, commit *git.Commit) (source.Source, finding.List, error) {
	files, err := p.TreeAt(ctx, commit)
	if files == nil {
		return nil, nil, err
	}
	root, findings, err := readDocument(files)
	if root == nil {
		return nil, findings, err
	}
	earlier, findings := read(files, root)
	if earlier == nil {
		return nil, findings, nil
	}
	return earlier, findings, nil
}

// TreeAt returns the project's folder as it was in a commit, following it if it has moved. It is nil for a new project.
func (p *Project) TreeAt(ctx context.Context, commit *git.Commit) (*tree.Tree, error) {
	if files := commit.Tree(p.Tree.Dir()); files.Has(FileName) {
		return files, nil
	}
	moves, err := commit.Moves(ctx)
	if err != nil {
		return nil, err
	}
	// A change that moves a project may also rewrite every file of it.
	origins := append(moves.Origins(p.Tree.Dir()), moves.OnlyDeleted(FileName)...)
	for _, origin := range origins {
		if files := commit.Tree(origin); files.Has(FileName) && !tree.OnDisk(origin).Has(FileName) {
			return files, nil
		}
	}
	return nil, nil
}

// Fingerprints identifies the project's own files as each cluster sees them: all that they say, less their layout,
// the other clusters' entries and the overrides that do not select it.
func (p *Project) Fingerprints() map[string]object.Digest {
	shared := p.Node.With("spec", p.Node.Get("spec").Without("clusters", "apps")).AppendTo(nil)
	own := make(map[string][]byte, len(p.Clusters))
	for _, cluster := range p.Clusters {
		own[cluster.Name] = cluster.Node.AppendTo(nil)
	}
	for _, app := range p.Apps {
		shared = app.Node.Without("overrides").AppendTo(fmt.Appendln(shared, app.Node.Pos.File, app.IncludedBy != nil))
		for _, o := range app.Overrides {
			digest := sha256.Sum256(o.Node.AppendTo([]byte(app.Name)))
			for _, cluster := range o.Selected {
				own[cluster] = append(own[cluster], digest[:]...)
			}
		}
	}
	sharedDigest := sha256.Sum256(shared)
	fingerprints := make(map[string]object.Digest, len(own))
	for cluster, text := range own {
		fingerprints[cluster] = sha256.Sum256(append(text, sharedDigest[:]...))
	}
	return fingerprints
}
