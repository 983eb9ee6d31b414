package mask

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/core/pattern"
)

// form is a credential that can be told by how it looks.
type form struct {
	// A text that has none of the hints is not searched.
	hints []string
	// pattern has the credential as its first group.
	pattern func() *regexp.Regexp
	// isHarmless, if set, picks the matches that only look like one.
	isHarmless func(string) bool
}

var privateKey = form{
	hints:   []string{"PRIVATE KEY"},
	pattern: pattern.Lazy(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:(.*?))(?:-----END|\z)`),
}

var forms = append([]form{
	privateKey,
	{[]string{"LS0tLS1CRUdJTi"}, pattern.Lazy(`(LS0tLS1CRUdJTi[A-Za-z0-9+/=]+)`), isEncodedCertificate},
	{[]string{"://"}, pattern.Lazy(`://[^/\s:"']*:([^\s"']+)@[\w\[$({]`), isNoPassword},
	// A password with a space or an apostrophe makes no valid URL, but some clients take it.
	{[]string{"://"}, pattern.Lazy(`://[\w.%+-]*:([^\s@/"][^@/"\n]*)@\w`), isNoPassword},
	{[]string{"sig=", "Signature="}, pattern.Lazy(`[?&](?:sig|[\w-]*Signature)=([\w%+/=]{16,})`), nil},
	{[]string{"curl "}, pattern.Lazy(`\bcurl .*?(?:-u|--user) *["']?[^\s:]+:([^\s"']+)`), isReference},
	// These are the lines of a netrc file, and of HAProxy's config.
	{[]string{"password"}, pattern.Lazy(`(?m)(?:(?:\bmachine\s+\S+|\bdefault)\s+login\s+\S+\s+|` +
		`\bmachine\s+\S+\s+|^[ \t]*(?:login|user)[ \t]+\S+[ \t]+|\binsecure-)password[ \t]+"?([^\s"]+)`), isReference},
	{[]string{"stats auth"}, pattern.Lazy(`\bstats auth[ \t]+[^\s:]+:"?([^\s"]+)`), isReference},
	{[]string{"PASSWORD '", "password '", " BY '", " by '"},
		pattern.Lazy(`(?i)\b(?:password|identified (?:with \w+ )?by) '([^'\n]+)'`), isReference},
	{[]string{"$2", "$apr1$", "$6$"}, pattern.Lazy(`(\$(?:2[aby]|apr1|6)\$[\w./$]{25,})`), nil},
	{[]string{"://"}, pattern.Lazy(`://([\w-]{20,})@`), nil},
	{[]string{"@tcp(", "@unix("}, pattern.Lazy(`\w:([^\s"':]+)@(?:tcp|unix)\(`), isReference},
	{[]string{"Bearer ", "Basic "}, pattern.Lazy(`\b(?:Bearer|Basic) ([\w.~+/=-]+)`), isProse},
	{[]string{"hooks.slack.com", "/api/webhooks/", "/webhookb2/", "telegram.org/bot"}, pattern.Lazy(
		`(?:hooks\.slack\.com/services/|/api/webhooks/|/webhookb2/|telegram\.org/bot)([\w/@:-]{20,})`), nil},
	{[]string{"hvs.", "SG.", "npm_"},
		pattern.Lazy(`\b(hvs\.[\w-]{24,}|SG\.[\w-]{20,}\.[\w-]{40,}|npm_[A-Za-z0-9]{36})`), nil},
	{[]string{"eyJ"}, pattern.Lazy(`\b(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)`), nil},
	{[]string{"gh", "github_pat_", "glpat-", "xox", "sk-", "sk_live_", "hf_", "AKIA", "AIza", "AGE-SECRET-KEY-"},
		pattern.Lazy(
			`(?:^|[^\w-])(gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[abeprs]-[\w-]{20,}|` +
				`sk-[\w-]*[A-Za-z0-9]{20}[\w-]*|sk_live_\w{20,}|hf_[A-Za-z0-9]{30,}|AKIA[A-Z0-9]{16}|AIza[\w-]{35}|` +
				`AGE-SECRET-KEY-1\w+)`), nil},
}, clientForms()...)

var (
	startsWithPort = pattern.Matcher(`^([0-9]+|\$\{[^}]*\}|\$\(\w+\))[/\s,;']`)
	isProse        = pattern.Matcher(`^[A-Za-z][a-z]*\.?$`)
	// isReference matches a value that only says where a credential is: a variable, a template's action, a file,
	// or a place in a vault.
	isReference = pattern.Matcher(`^(` + strings.Join([]string{
		`\$(__\w+)?\{[^{}]*\}`, `\$\([^()]*\)`, `\$[A-Z_][A-Z0-9_]*`, `\$[a-z]+([_.:-][A-Za-z]+)+`, `os\.environ/\w+`,
		`\$?\{\{.*\}\}`,
		`/[a-z][a-z0-9_.-]*(/[a-z0-9_.-]+)+`,
		`<path:[^<>]+>`, `ref\+\w+://\S+`,
	}, "|") + `)$`)
)

// isNoPassword picks a reference, and what follows the colon in https://host:8080/a@b.
func isNoPassword(text string) bool {
	return isReference(text) || startsWithPort(text)
}

func isEncodedCertificate(text string) bool {
	decoded, _ := base64.StdEncoding.DecodeString(text)
	return !strings.Contains(string(decoded), "PRIVATE KEY")
}

func (f form) isHinted(text string) bool {
	return slices.ContainsFunc(f.hints, func(hint string) bool { return strings.Contains(text, hint) })
}

// find returns the ranges of the credentials in a text.
func (f form) find(text string) (ranges [][]int) {
	if !f.isHinted(text) {
		return nil
	}
	for _, match := range f.pattern().FindAllStringSubmatchIndex(text, -1) {
		if f.isHarmless == nil || !f.isHarmless(text[match[2]:match[3]]) {
			ranges = append(ranges, match[2:4])
		}
	}
	return ranges
}

// shortestForm is the length of "://:a@b".
const shortestForm = 7

func (s *scan) maskForms(text string) string {
	if len(text) < shortestForm {
		return text
	}
	for _, f := range forms {
		var edits []edit
		for _, r := range f.find(text) {
			s.found(Place{}, text[r[0]:r[1]])
			edits = append(edits, blank(text, r[0], r[1]))
		}
		text = applyEdits(text, edits)
	}
	return text
}
