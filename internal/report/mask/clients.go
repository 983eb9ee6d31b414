package mask

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/pattern"
)

// clients holds, for a short flag, the programs and subcommands that take a password after it.
var clients = map[string][]string{
	"-p": strings.Fields(
		"mysql mysqladmin mysqlcheck mysqldump mysqlimport mysqlsh mariadb mariadb-admin mariadb-dump " +
			"mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell sshpass login"),
	"-P": strings.Fields("sqlcmd mosquitto_pub mosquitto_sub"), //nolint:misspell // The broker's name.
	"-a": strings.Fields("redis-cli valkey-cli"),
	"-w": strings.Fields("ldapsearch ldapadd ldapmodify ldapwhoami"),
}

// clientForms find such a password on a command line, or in a list that is written on one line.
func clientForms() (all []form) {
	for _, flag := range slices.Sorted(maps.Keys(clients)) {
		all = append(all,
			form{clients[flag], pattern.Lazy(`\b(?:` + strings.Join(clients[flag], "|") + `)["',]* ` +
				`(?:(?:[^\n|;&]|\\\n)*?\s)??["']?` + flag +
				`(?:["']?,? +)?["']?([^\s"'<>|;&\\,\]][^\s"']*)`), isNoArgument})
	}
	return all
}

// isNoArgument picks a reference, and the next flag of a client that asks for the password.
func isNoArgument(text string) bool {
	return isReference(strings.TrimRight(text, ",];")) || nextFlag.MatchString(text)
}

var (
	nextFlag = regexp.MustCompile(`^(--[a-z]|-[A-Za-z]\b)`)
	// commandFields hold the words of a container's command line.
	commandFields = words("command args")
)

// passwordFlagIn returns the flag after which a program that some words name takes a password, or "".
func passwordFlagIn(words []string) string {
	for _, word := range words {
		for flag, programs := range clients {
			if slices.Contains(programs, path.Base(word)) {
				return flag
			}
		}
	}
	return ""
}

func commandLineOf(container map[string]any) (words []string) {
	for _, item := range slices.Concat(object.List(container, "command"), object.List(container, "args")) {
		words = append(words, object.Text(item))
	}
	return words
}
