package scrub

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"guard/launcher/proxy/swap"
)

// Where nothing marks a credential, these say what may pass, and all else is taken for one.

// ReadsAsName reports whether a word, such as a segment of a URL's path, is made of words and numbers that a person chose.
func ReadsAsName(word string) bool {
	const shortestToken, shortestHex, longestAbbreviation, usualOddness = 10, 16, 4, 1
	if len(word) < shortestToken || swap.IsPlaceholder(word) {
		return true
	} else if len(word) >= shortestHex && strings.Trim(word, "0123456789abcdefABCDEF-") == "" {
		return false
	}
	odd := 0
	for part := range strings.FieldsFuncSeq(unescape(word), isSeparator) {
		if len(part) > longestAbbreviation { // such as k8s
			odd += oddness(part)
		}
	}
	return odd <= usualOddness+len(word)/shortestHex
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// oddness counts the turns that words seldom take.
func oddness(part string) (odd int) {
	const longestCluster, shortestWord = 4, 2
	var last rune
	consonants, lowers := 0, 0 // in a row
	for i, r := range part {
		switch {
		case i == 0:
		case unicode.IsDigit(r) != unicode.IsDigit(last):
			odd++
		case unicode.IsUpper(r) && unicode.IsLower(last) && (lowers < shortestWord || !beginsWord(part[i+1:])):
			odd++
		case unicode.IsLower(r) && unicode.IsUpper(last) && !beginsWord(part[i:]):
			odd++
		}
		if lowers++; !unicode.IsLower(r) {
			lowers = 0
		}
		if consonants++; unicode.IsDigit(r) || r > unicode.MaxASCII || strings.ContainsRune("aeiouy", unicode.ToLower(r)) {
			consonants = 0
		} else if consonants > longestCluster {
			odd++
		}
		last = r
	}
	return odd
}

// beginsWord reports whether the text after a capital goes on as a word does.
func beginsWord(rest string) bool {
	end := strings.IndexFunc(rest+"0", func(r rune) bool { return !unicode.IsLower(r) })
	return end >= 2 && (end <= 3 || strings.ContainsAny(rest[:3], "aeiouy"))
}

// MayBePassword judges a variable, property or argument that guard does not know. It passes if its name says
// what it is, or if it is a number, a path, a URL, a sentence, or made of plain words.
func MayBePassword(name, value string) bool {
	const shortest = 6
	if len(value) < shortest || namesSetting(name) || !strings.ContainsFunc(value, unicode.IsLetter) || swap.IsPlaceholder(value) ||
		strings.ContainsAny(value[:1], "/~.$-*{[") || strings.ContainsAny(value, " \n") || strings.Contains(value, "://") || strings.Contains(value, "${") {
		return false
	}
	value, _, _ = strings.Cut(value, "@sha256:") // an image's digest
	if strings.ContainsAny(value, "!#$%&") || slices.ContainsFunc(strings.Split(value, "/"), func(word string) bool { return !ReadsAsName(word) }) {
		return true
	}
	// The names of packages, files and versions mix letters and digits too, but have a separator.
	return !strings.ContainsAny(value, "-_./:,=") && (strings.ContainsAny(value, "0123456789*?^") || oddness(value) > 1)
}

// MayHoldPassword is MayBePassword for the variables in a command line, and for the flag by which a well-known client takes one.
func MayHoldPassword(command string) bool {
	before, flag := "", ""
	for word := range strings.FieldsFuncSeq(command, isDelimiter) {
		word = strings.TrimSuffix(word, ":*") // as in a permission rule
		name, value, _ := strings.Cut(word, "=")
		joined, isFlag := strings.CutPrefix(word, flag)
		if name == VariableName(name) && MayBePassword(name, value) ||
			flag != "" && (isFlag && MayBePassword("", joined) || before == flag && MayBePassword("", word)) {
			return true
		}
		before, flag = word, cmp.Or(passwordFlag(path.Base(word)), flag)
	}
	return false
}

func passwordFlag(program string) string {
	switch program {
	case "mysql", "mysqldump", "mysqladmin", "mariadb", "mongo", "mongosh", "mongodump", "sshpass", "cqlsh", "cypher-shell", "login":
		return "-p"
	case "sqlcmd", "mosquitto_pub", "mosquitto_sub", "ipmitool":
		return "-P"
	case "redis-cli", "valkey-cli":
		return "-a"
	case "ldapsearch":
		return "-w"
	}
	return ""
}

// namesSetting reports whether a name's last word says that its value is no secret.
func namesSetting(name string) bool {
	name = strings.TrimSuffix(strings.ToLower(name), "s")
	for word := range strings.FieldsSeq(`account arch backend branch bucket channel charset class cluster color command commit database db dir
		driver editor encoding engine env file filter flag format group host id image lang level locale mode model module name opt option org package
		path pattern platform port prefix profile program project python ref region repo schema shell size tag target team template term theme
		timeout tool toolchain type user version workspace zone`) {
		if strings.HasSuffix(name, word) {
			return true
		}
	}
	return false
}
