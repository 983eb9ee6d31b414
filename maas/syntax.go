package maas

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

const maxNameLength = 253

var labels = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\.[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*$`)

func hasLabels(name string) bool {
	return len(name) <= maxNameLength && labels.MatchString(name)
}

// isDNSName refuses a last label of digits alone, which makes the name an IP address or nothing.
func isDNSName(name string) bool {
	last := name[strings.LastIndexByte(name, '.')+1:]
	return hasLabels(name) && strings.Trim(last, "0123456789") != ""
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

func checkURL(text string) error {
	parsed, err := url.Parse(text)
	// Errors are logged, so they repeat nothing that may be a password.
	subject := "the URL"
	if !strings.Contains(text, "@") {
		subject = fmt.Sprintf("the URL %q", text)
	}
	switch {
	case !strings.HasPrefix(text, "http://") && !strings.HasPrefix(text, "https://"):
		return errors.New(subject + " does not start with http:// or https://")
	case strings.ContainsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }):
		return errors.New(subject + " holds a space or an invisible character")
	case err != nil:
		return errors.New(subject + " is malformed")
	case parsed.User != nil:
		return errors.New(subject + " holds a user name or password")
	case parsed.Hostname() == "" || strings.ContainsAny(parsed.Host, `<>$"'()*,;`):
		return errors.New(subject + " has no valid host")
	case parsed.Port() != "" && !isPort(parsed.Port()):
		return errors.New(subject + " has a port outside 1 to 65535")
	}
	return nil
}
