package helm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/Masterminds/sprig/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/worker"
)

var job = worker.NewJob("helm", worker.Usual, func(r request) (answer, error) { return run(r), nil })

type request struct {
	Files []file
	// Schemas holds the remote schemas that the chart's own refer to, by their address.
	Schemas                       map[string][]byte
	Values                        []byte
	Name, NameTemplate, Namespace string
	Kubernetes, BuildMetadata     string
	APIVersions, Assignments      []string
	SkipSchema                    bool
	Variant                       variant
}

type answer struct {
	Outputs  []output
	Failures []failure
	// Calls names the impure functions that ran, Lookups the objects that were asked
	// for, and Denied the APIs that were asked for and are not served.
	Calls, Lookups, Denied []string
	// HasFewOutcomes is set if a call could well give the same output with two stand-ins.
	HasFewOutcomes bool
	// Defaults is the values of the chart and its subcharts, as JSON.
	Defaults []byte
	Identity Identity
}

// output is what one of the request's files gave.
type output struct {
	File  int
	Text  string
	IsCRD bool
}

// failure is at a line of one of the request's files, at some keys of the values, or else at the release.
type failure struct {
	Rule, Message, Resolution string
	File, Line                int
	Keys                      []string
	// IsMalformed is set if one of the chart's own files may not parse.
	IsMalformed bool
	// Schema is the address of a remote schema that the request lacks.
	Schema string
}

// running is a request that a worker is at work on.
type running struct {
	request
	answer
	// indexes leads from the first byte of a file to its index. Helm's loader keeps each file's bytes,
	// which so lead back from a template to its file, whatever alias its chart has.
	indexes map[*byte]int
}

func (j *running) indexOf(data []byte) int {
	return j.indexes[&data[0]]
}

// run does the steps of `helm template`. It runs in a worker process.
func run(r request) answer {
	time.Local = time.UTC
	j := &running{request: r, indexes: map[*byte]int{}}
	loaded, err := j.load()
	if err != nil {
		return answer{Failures: []failure{j.loadFailure(err)}}
	}
	functions := r.Variant.functions(&j.answer, r.Files)
	values, err := j.prepare(loaded, functions)
	if err != nil {
		return answer{Failures: []failure{{
			Rule: ruleChart, Message: err.Error(), Resolution: adviceFor(err),
		}}}
	}
	if merged, _ := values.Table("Values"); !r.SkipSchema {
		j.Failures = j.validate(loaded, merged, nil)
	}
	if j.Failures == nil {
		j.render(loaded, values, functions)
	}
	return j.answer
}

func (j *running) load() (*chart.Chart, error) {
	files := make([]*archive.BufferedFile, len(j.Files))
	for i, f := range j.Files {
		if slices.Contains(j.Variant.UnixLines, i) {
			f.Data = document.UnixLines(f.Data)
		}
		files[i] = &archive.BufferedFile{Name: f.Name, Data: f.Data}
		if len(f.Data) > 0 {
			j.indexes[&f.Data[0]] = i
		}
	}
	return loader.LoadFiles(files)
}

var (
	loadStep  = regexp.MustCompile(`error unpacking subchart (\S+) in [^:]*: `)
	loadCause = regexp.MustCompile(`cannot load (\S+):`)
)

// loadFailure is in the file that Helm's error names, or else in the Chart.yaml of the subchart that it does.
func (j *running) loadFailure(err error) failure {
	folder, base := "", "Chart.yaml"
	for _, step := range loadStep.FindAllStringSubmatch(err.Error(), -1) {
		folder = path.Join(folder, "charts", step[1])
	}
	if cause := loadCause.FindStringSubmatch(err.Error()); cause != nil {
		base = cause[1]
	}
	f := failure{
		Rule: ruleChart, Message: loadStep.ReplaceAllString(err.Error(), ""), Resolution: "Correct the chart.",
		IsMalformed: true,
	}
	if i := slices.IndexFunc(j.Files, func(f file) bool { return f.Name == path.Join(folder, base) }); i >= 0 {
		f.File, f.Line = i, 1
	}
	return f
}

var errVersion = errors.New("the chart needs Kubernetes")

func adviceFor(err error) string {
	if errors.Is(err, errVersion) {
		return `Choose another version of the chart, or give the cluster's own with its patch release, as in "1.34.3".`
	}
	return "Correct the chart or the release."
}

// prepare returns what the templates get as their dot.
func (j *running) prepare(loaded *chart.Chart, functions template.FuncMap) (common.Values, error) {
	version, err := common.ParseKubeVersion(j.Kubernetes)
	if err != nil {
		return nil, err
	}
	if loaded.Metadata.Type == "library" {
		return nil, errors.New("a library chart cannot be installed")
	}
	if needed := loaded.Metadata.KubeVersion; needed != "" && !chartutil.IsCompatibleRange(needed, version.String()) {
		return nil, fmt.Errorf("%w %s, and the cluster has %s", errVersion, needed, version)
	}
	// Those of a folder have been added, but an archive may lack one.
	for _, dependency := range loaded.Metadata.Dependencies {
		if !slices.ContainsFunc(loaded.Dependencies(), func(c *chart.Chart) bool {
			return c.Name() == dependency.Name
		}) {
			return nil, fmt.Errorf("the chart lacks its dependency %s", dependency.Name)
		}
	}
	if own, err := semver.NewVersion(loaded.Metadata.Version); err == nil && j.BuildMetadata != "" {
		marked := semver.New(own.Major(), own.Minor(), own.Patch(), own.Prerelease(), j.BuildMetadata)
		loaded.Metadata.Version = marked.String()
	}
	name, err := j.releaseName(functions)
	if err != nil {
		return nil, err
	}
	given := map[string]any{}
	if err := errors.Join(chartutil.ValidateReleaseName(name), json.Unmarshal(j.Values, &given)); err != nil {
		return nil, err
	}
	for _, assignment := range j.Assignments {
		set, _ := strvals.Parse(assignment) // The caller has parsed it too.
		keepIntegers(given, set)
	}
	if err := chartutil.ProcessDependencies(loaded, given); err != nil {
		return nil, err
	}
	release := common.ReleaseOptions{
		Name: name, Namespace: cmp.Or(j.Namespace, "default"), Revision: 1, IsInstall: true,
	}
	// Helm's own validation would fetch what a schema refers to.
	values, err := util.ToRenderValuesWithSchemaValidation(loaded, given, release, nil, true)
	values["Capabilities"] = newCapabilities(*version, append(j.APIVersions, j.Variant.APIVersions...))
	return values, err
}

// releaseName runs the name's template as Helm does, but with no way to the environment or the network.
func (j *running) releaseName(functions template.FuncMap) (string, error) {
	if j.NameTemplate == "" {
		return j.Name, nil
	}
	parsed, err := template.New("nameTemplate").Funcs(sprig.HermeticTxtFuncMap()).Funcs(functions).Parse(j.NameTemplate)
	if err != nil {
		return "", err
	}
	var name strings.Builder
	err = parsed.Execute(&name, nil)
	return name.String(), err
}

func (j *running) render(loaded *chart.Chart, values common.Values, functions template.FuncMap) {
	templates := map[string]int{}
	j.addTemplates(loaded, templates)
	texts, err := engine.Engine{CustomTemplateFuncs: functions}.RenderWithContext(context.Background(), loaded, values)
	j.Denied = slices.Sorted(maps.Keys(deniedAPIs))
	if err != nil {
		j.Failures = []failure{templateFailure(err, templates)}
		return
	}
	for _, crd := range loaded.CRDObjects() {
		if data := crd.File.Data; len(data) > 0 {
			j.Outputs = append(j.Outputs, output{File: j.indexOf(data), Text: string(data), IsCRD: true})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if !strings.HasSuffix(name, "NOTES.txt") && strings.TrimSpace(texts[name]) != "" {
			j.Outputs = append(j.Outputs, output{File: templates[name], Text: texts[name]})
		}
	}
	j.Identity = Identity{loaded.Name(), loaded.Metadata.Version}
	defaults, _ := util.CoalesceValues(loaded, nil)
	j.Defaults, _ = json.Marshal(defaults)
}

func (j *running) addTemplates(c *chart.Chart, templates map[string]int) {
	for _, t := range c.Templates {
		if len(t.Data) > 0 {
			templates[path.Join(c.ChartFullPath(), t.Name)] = j.indexOf(t.Data)
		}
	}
	for _, subchart := range c.Dependencies() {
		j.addTemplates(subchart, templates)
	}
}

var templateLine = regexp.MustCompile(`([^\s():]+/templates/[^():\n]+):([0-9]+)`)

// templateFailure is at the innermost template that the error names.
func templateFailure(err error, templates map[string]int) failure {
	f := failure{
		Rule: ruleTemplate, Message: strings.Join(strings.Fields(err.Error()), " "),
		Resolution: "Set the value that the template needs, or correct the template.",
	}
	for _, match := range templateLine.FindAllStringSubmatch(err.Error(), -1) {
		if i, known := templates[match[1]]; known {
			f.File = i
			f.Line, _ = strconv.Atoi(match[2])
		}
	}
	// A template that includes itself is named a thousand times.
	if longest := 600; len(f.Message) > longest {
		f.Message = "…" + strings.ToValidUTF8(f.Message[len(f.Message)-longest:], "")
	}
	return f
}
