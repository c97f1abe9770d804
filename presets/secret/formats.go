package secret

import (
	"math/bits"
	"slices"
	"strings"
	"sync"
)

// A format is a kind of key that its issuer made recognisable: a prefix, then
// between min and max letters, digits and characters of extra.
type format struct {
	name     string
	prefix   string
	min, max int
	extra    string
	capitals bool // whether the letters are all upper case
}

// There is room for 64, as openings has a bit for each. Left out on purpose: JSON web tokens and bare hex or base64 strings, which
// signed download links, checksums and lock files are full of.
var formats = [...]format{
	{"an Anthropic key", "sk-ant-", 32, 200, "-_", false},
	{"an OpenAI key", "sk-proj-", 32, 250, "-_", false},
	{"an OpenAI key", "sk-svcacct-", 32, 250, "-_", false},
	{"an OpenAI key", "sk-admin-", 32, 250, "-_", false},
	{"an OpenRouter key", "sk-or-v1-", 64, 64, "", false},
	{"an API key", "sk-", 32, 64, "", false},
	{"a GitHub token", "ghp_", 30, 255, "", false},
	{"a GitHub token", "gho_", 30, 255, "", false},
	{"a GitHub token", "ghu_", 30, 255, "", false},
	{"a GitHub token", "ghs_", 30, 255, "", false},
	{"a GitHub token", "ghr_", 30, 255, "", false},
	{"a GitHub token", "github_pat_", 50, 255, "_", false},
	{"a GitLab token", "glpat-", 20, 300, "-_", false},
	{"an AWS access key", "AKIA", 16, 16, "", true},
	{"an AWS access key", "ASIA", 16, 16, "", true},
	{"a Google API key", "AIza", 35, 35, "-_", false},
	{"a Google client secret", "GOCSPX-", 28, 28, "-_", false},
	{"a Google access token", "ya29.", 50, 2048, "-_", false},
	{"a Slack token", "xoxb-", 24, 200, "-", false},
	{"a Slack token", "xoxp-", 24, 200, "-", false},
	{"a Slack token", "xapp-", 24, 200, "-", false},
	{"a Slack webhook", "hooks.slack.com/services/", 40, 60, "/", false},
	{"a Stripe key", "sk_live_", 20, 250, "", false},
	{"a Stripe key", "rk_live_", 20, 250, "", false},
	{"a webhook secret", "whsec_", 32, 64, "", false},
	{"an npm token", "npm_", 36, 36, "", false},
	{"a PyPI token", "pypi-AgE", 50, 1000, "-_", false},
	{"a RubyGems key", "rubygems_", 48, 48, "", false},
	{"a Docker token", "dckr_pat_", 27, 40, "-_", false},
	{"a Hugging Face token", "hf_", 34, 40, "", false},
	{"a Groq key", "gsk_", 52, 52, "", false},
	{"an xAI key", "xai-", 80, 80, "", false},
	{"a SendGrid key", "SG.", 66, 67, "-_.", false},
	{"a DigitalOcean token", "dop_v1_", 64, 64, "", false},
	{"a Shopify token", "shpat_", 32, 32, "", false},
	{"a Linear key", "lin_api_", 40, 40, "", false},
	{"a Supabase key", "sb_secret_", 30, 60, "-_", false},
	{"a Vault token", "hvs.", 24, 300, "-_", false},
	{"an age key", "AGE-SECRET-KEY-1", 58, 58, "", true},
}

// openings has a bit for each format whose prefix has a given byte in a given
// place, so that one pass over a text serves all formats.
var openings = sync.OnceValue(func() *[3][256]uint64 {
	var table [3][256]uint64
	for i := range formats {
		for place := range table {
			table[place][formats[i].prefix[place]] |= 1 << i
		}
	}
	return &table
})

// findFormats appends the well-known keys in text. With glued set, a key counts
// even in the middle of a word, as it may be after decoding.
func findFormats(found []span, text string, glued bool) []span {
	table := openings()
	for start := range len(text) - 2 {
		for set := table[0][text[start]] & table[1][text[start+1]] & table[2][text[start+2]]; set != 0; set &= set - 1 {
			f := &formats[bits.TrailingZeros64(set)]
			if n := f.match(text[start:]); n > 0 && (glued || startsWord(text[:start])) && !signsURL(text[:start]) {
				found = append(found, span{start, start + n, f.name})
			}
		}
	}
	return findPrivateKeys(found, text)
}

// match returns the length of the key that text starts with, or 0.
func (f *format) match(text string) int {
	rest, ok := strings.CutPrefix(text, f.prefix)
	if !ok {
		return 0
	}
	body := rest[:runLength(rest, f.extra, f.max+1)]
	if len(body) >= f.min && len(body) <= f.max && (!f.capitals || body == strings.ToUpper(body)) && looksRandom(body) {
		return len(f.prefix) + len(body)
	}
	return 0
}

// findPrivateKeys appends PEM blocks that have key material after the header.
func findPrivateKeys(found []span, text string) []span {
	const reach = 256 // room for the headers of an encrypted key
	for _, header := range [...]string{"PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"} {
		for at := range occurrences(text, header) {
			before := max(0, at-len("-----BEGIN ENCRYPTED "))
			begin := strings.Index(text[before:at], "-----BEGIN ")
			if begin < 0 {
				continue
			}
			from := at + len(header)
			body, _, _ := strings.Cut(text[from:], "-----")
			if hasKeyLine(body[:min(len(body), reach)]) && !strings.Contains(body, "...") {
				found = append(found, span{before + begin, from + len(body), "a private key"})
			}
		}
	}
	return found
}

func hasKeyLine(text string) bool {
	for len(text) > 0 {
		n := runLength(text, "+/", len(text))
		// OpenSSH keys open with a fixed line that is mostly padding.
		if n >= 60 && (looksRandom(text[:n]) || strings.Contains(text[:n], "b3BlbnNzaC1rZXkt")) {
			return true
		}
		text = text[min(n+1, len(text)):]
	}
	return false
}

func isAlnum(c byte) bool {
	return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

func runLength(text, extra string, limit int) int {
	n := 0
	for n < len(text) && n < limit && (isAlnum(text[n]) || strings.IndexByte(extra, text[n]) >= 0) {
		n++
	}
	return n
}

// startsWord reports whether a word may start after before; \n counts as a break.
func startsWord(before string) bool {
	n := len(before)
	return n == 0 || !isAlnum(before[n-1]) || n > 1 && before[n-2] == '\\'
}

// signsURL reports whether what follows is the key id in a link that a server
// signed and handed out, as many download sites do.
func signsURL(before string) bool {
	return strings.HasSuffix(before, "X-Amz-Credential=") || strings.HasSuffix(before, "AWSAccessKeyId=")
}

// looksRandom tells an issued key from what people type in its place: a few
// repeated characters, a count, or words.
func looksRandom(body string) bool {
	var seen [256]bool
	distinct, steps := 0, 0
	for i := range len(body) {
		if !seen[body[i]] {
			seen[body[i]] = true
			distinct++
		}
		if i > 0 && body[i]-body[i-1] <= 1 {
			steps++
		}
	}
	words := strings.Trim(body, "abcdefghijklmnopqrstuvwxyz-_./") == ""
	return distinct >= 8 && steps*3 < len(body)*2 && !words && !isPlaceholder(body) &&
		!hasMark(body, "example", "-here", "dummy-", "fake-", "notreal", "not-a-real", "...")
}

// isPlaceholder reports whether value stands where a secret is still to be filled in.
func isPlaceholder(value string) bool {
	return strings.HasPrefix(value, "<") && strings.HasSuffix(value, ">") || strings.HasPrefix(value, "{{") ||
		hasMark(value, "placeholder", "redacted", "changeme", "change-me", "change-this", "replaceme", "replace-me", "replace-with",
			"your-", "yourkey", "yourtoken", "yourapi", "yoursecret", "yourpassword", "xxxxxx", "******")
}

// hasMark ignores case, and takes _ for -. A mark is long or holds a separator, so that a random key rarely meets one.
func hasMark(value string, marks ...string) bool {
	value = strings.ReplaceAll(strings.ToLower(value), "_", "-")
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(value, mark) })
}
