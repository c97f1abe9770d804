// Package secret says what counts as a secret: which files, which variable
// names and which values. The hook, the proxy and the undo store share it.
//
// It trusts nothing in the project. It reads .env files and git's index as
// plain bytes, with limits on size, and never runs git.
package secret

import (
	"os"
	"path"
	"slices"
	"strings"
	"unicode"
)

// IsFile reports whether a file of this name holds secrets: .env and its kin,
// private keys and credentials. Templates, public keys, encrypted files, source
// code and documents do not. Only the name is judged, so the caller rules out
// folders, such as a virtual environment called .env.
func IsFile(name string) bool {
	name = path.Clean(name)
	// Case is folded because macOS file systems fold it.
	dir, base := path.Split(strings.ToLower(name))
	base = trimBackup(base)
	if isTemplate(base) || isHarmlessType(path.Ext(base)) {
		return false
	}
	if base == ".npmrc" || base == ".yarnrc.yml" {
		// A project's copy holds settings. Logging in writes to the one at home.
		return isHome(path.Dir(name))
	}
	return isEnvFile(base) || isKeyFile(base) || isCredentialFile(base) || isInSecretFolder("/"+dir, base)
}

func trimBackup(base string) string {
	base = strings.TrimSuffix(base, "~")
	switch ext := path.Ext(base); ext {
	case ".bak", ".backup", ".old", ".orig", ".save":
		return strings.TrimSuffix(base, ext)
	}
	return base
}

func isTemplate(base string) bool {
	return hasWord(base, "example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema", "stub", "j2")
}

func isHarmlessType(ext string) bool {
	switch ext {
	case ".md", ".mdx", ".rst", ".adoc", ".html", ".pdf", ".png", ".svg", // documents
		".pub", ".crt", ".cer", ".csr", // public halves
		".age", ".enc", ".encrypted", ".gpg", ".vault", // encrypted
		".c", ".cc", ".cpp", ".cs", ".ex", ".exs", ".go", ".h", ".java", ".kt", ".lua", ".nix", ".php", ".py", ".rb", ".rs",
		".swift", ".tf", ".cjs", ".cts", ".js", ".jsx", ".mjs", ".mts", ".ts", ".tsx", ".vue", ".snap":
		return true
	}
	return false
}

func isHome(dir string) bool {
	home, err := os.UserHomeDir()
	return dir == "~" || err == nil && dir == path.Clean(home)
}

func isEnvFile(base string) bool {
	for _, prefix := range [...]string{".env.", ".env-", ".env_", ".envrc.", ".dev.vars"} {
		if strings.HasPrefix(base, prefix) {
			return true
		}
	}
	switch base {
	case "go.env", "process.env", "import.meta.env": // a toolchain's settings, and two expressions
		return false
	}
	return strings.HasSuffix(base, ".env") || strings.HasSuffix(base, ".env.local") || base == ".flaskenv"
}

func isKeyFile(base string) bool {
	switch path.Ext(base) {
	case ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".keytab":
		return true
	case ".key":
		return base != ".key" && !hasWord(base, "pub", "public", "pubkey")
	case ".pem":
		return hasWord(base, "private", "privkey") || !hasWord(base, "pub", "public", "pubkey") &&
			(hasWord(base, "key") || !hasWord(base, "ca", "cacert", "rootca", "cert", "certs", "certificate", "certificates",
				"crt", "csr", "crl", "chain", "fullchain", "bundle", "roots", "dhparam"))
	case "":
		for _, kind := range [...]string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"} {
			if strings.HasPrefix(base, kind) {
				return true
			}
		}
		return strings.HasPrefix(base, "ssh_host_") && strings.HasSuffix(base, "_key")
	}
	return false
}

func isCredentialFile(base string) bool {
	switch base {
	case ".netrc", "_netrc", ".pgpass", ".my.cnf", ".git-credentials", ".pypirc", ".htpasswd", ".vault-token", ".vault_pass",
		".s3cfg", ".boto", ".dockercfg", ".secrets", ".credentials", "credentials", "kubeconfig", "credentials.tfrc.json":
		return true
	}
	ext := path.Ext(base)
	stem := strings.TrimPrefix(strings.TrimSuffix(base, ext), ".")
	switch ext {
	case ".tfstate", ".kubeconfig":
		return true
	case ".json":
		if strings.HasPrefix(stem, "client_secret") || strings.Contains(stem, "firebase-adminsdk") ||
			strings.HasSuffix(stem, "-credentials") || strings.HasSuffix(stem, "_credentials") {
			return true
		}
		switch strings.ReplaceAll(strings.ReplaceAll(stem, "-", ""), "_", "") {
		case "serviceaccount", "serviceaccountkey", "sakey":
			return true
		}
	case ".yaml", ".yml", ".toml", ".ini", ".txt", ".csv", ".properties", ".tfvars":
	default:
		return false
	}
	first, _, _ := strings.Cut(stem, ".") // secrets.prod.yaml
	return (first == "secrets" || first == "credentials") && !hasWord(stem, "enc", "sops")
}

// isInSecretFolder covers files with an ordinary name in a telling place.
func isInSecretFolder(dir, base string) bool {
	switch {
	case strings.Contains(dir, "/.ssh/"):
		return base != "config" && !strings.HasPrefix(base, "known_hosts") && !strings.HasPrefix(base, "authorized_keys") &&
			base != "allowed_signers" && !strings.Contains(dir, "/config.d/")
	case strings.Contains(dir, "/.gnupg/"):
		return path.Ext(base) != ".conf"
	case strings.Contains(dir, "/.secrets/"), strings.HasSuffix(dir, "/run/secrets/"),
		strings.HasSuffix(dir, "/.aws/sso/cache/"), strings.HasSuffix(dir, "/library/keychains/"):
		return base != ".gitignore" && base != ".gitkeep"
	case strings.HasSuffix(dir, "/secrets/") && path.Ext(base) == ".txt":
		return true
	}
	switch path.Base(dir) + "/" + base {
	case ".kube/config", ".docker/config.json", "gh/hosts.yml", "gcloud/credentials.db", "gcloud/access_tokens.db",
		".azure/accesstokens.json", ".azure/msal_token_cache.json", ".codex/auth.json", ".gemini/oauth_creds.json",
		"huggingface/token", "rclone/rclone.conf", "age/keys.txt", "containers/auth.json", "etc/shadow":
		return true
	}
	return false
}

func hasWord(name string, wanted ...string) bool {
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' }) {
		if slices.Contains(wanted, word) {
			return true
		}
	}
	return false
}

// IsName reports whether a variable of this name would hold a secret, as
// GITHUB_TOKEN and dbPassword do and TOKEN_URL, MAX_TOKENS and CACHE_KEY do not.
func IsName(name string) bool {
	words := splitWords(name)
	if len(words) == 0 || describesSecret(words) {
		return false
	}
	public := slices.ContainsFunc(words, func(w string) bool { return w == "PUBLIC" || w == "PUBLISHABLE" || w == "PUB" })
	for i, word := range words {
		switch word {
		case "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS", "CREDS", "PRIVATEKEY", "SECRETKEY":
			return true
		case "KEY":
			if i > 0 && !public && !isLookupKey(words[i-1]) {
				return true
			}
		case "PASS", "PWD", "PW", "PAT", "AUTH", "JWT", "SALT":
			// Alone, these are a test counter, the working directory, a pattern.
			if i > 0 && i == len(words)-1 && !isTally(words[i-1]) {
				return true
			}
		}
		if strings.HasSuffix(word, "SECRET") || strings.HasSuffix(word, "PASSWORD") ||
			!public && (strings.HasSuffix(word, "TOKEN") || strings.HasSuffix(word, "APIKEY") || strings.HasSuffix(word, "ACCESSKEY")) {
			return true
		}
	}
	return false
}

// describesSecret reports whether the name is about a secret: where it is
// kept, how long it lasts, whether there is one.
func describesSecret(words []string) bool {
	switch words[0] {
	case "HAS", "IS", "USE", "NO", "SKIP", "ENABLE", "DISABLE", "REQUIRE", "MAX", "MIN", "NUM":
		return true
	}
	name := strings.Join(words, "_")
	switch words[len(words)-1] {
	case "ID":
		return !strings.HasSuffix(name, "ACCESS_KEY_ID") && !strings.HasSuffix(name, "SECRET_ID")
	case "FILE", "PATH", "DIR", "DIRECTORY", "URL", "URI", "ENDPOINT", "HOST", "PORT", "SOCK", "NAME", "NAMES", "ARN", "TYPE", "PREFIX",
		"HEADER", "COUNT", "LIMIT", "BUDGET", "USAGE", "LENGTH", "LEN", "SIZE", "TTL", "EXPIRY", "EXPIRES", "EXPIRATION", "LIFETIME", "TIMEOUT",
		"SECONDS", "MINUTES", "HOURS", "DAYS", "MS", "IN", "AT", "ENABLED", "DISABLED", "REQUIRED", "SET", "MODE", "HELPER", "STORE",
		"BACKEND", "PROVIDER", "COMMAND", "CMD", "ALGORITHM", "VERSION", "REGION", "ISSUER", "AUDIENCE", "DESCRIPTOR", "FD", "FINGERPRINT":
		return true
	}
	return name == "GOOGLE_APPLICATION_CREDENTIALS" || strings.HasSuffix(name, "PAGE_TOKEN") || strings.HasPrefix(name, "GIT_CONFIG_KEY_")
}

func isLookupKey(qualifier string) bool {
	switch qualifier {
	case "CACHE", "SORT", "PRIMARY", "FOREIGN", "PARTITION", "ROW", "OBJECT", "IDEMPOTENCY", "ROUTING", "LOOKUP", "MAP", "CONFIG", "ISSUE",
		"JIRA", "TICKET", "STORY", "PROJECT", "GROUP", "LOCK", "HOT", "SITE", "ANON", "HOST", "GPG", "S3", "STATE", "FIELD", "JSON":
		return true
	}
	return false
}

func isTally(qualifier string) bool {
	switch qualifier {
	case "ALL", "TOTAL", "TEST", "TESTS", "FIRST", "SECOND", "LAST", "N", "OLD", "ORIG", "ORIGINAL", "PREV", "START", "SAVED", "CURRENT",
		"PROXY", "GREP", "FILE", "LINT", "BUILD", "CHECK":
		return true
	}
	return false
}

// splitWords splits SNAKE_CASE, kebab-case and camelCase into upper-case words.
func splitWords(name string) []string {
	var spaced strings.Builder
	var last rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToUpper(r))
		last = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
