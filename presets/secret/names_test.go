package secret

import (
	"strings"
	"testing"
)

func sorts(t *testing.T, is func(string) bool, yes, no string) {
	t.Helper()
	for name := range strings.FieldsSeq(yes) {
		if !is(name) {
			t.Errorf("%s should be secret", name)
		}
	}
	for name := range strings.FieldsSeq(no) {
		if is(name) {
			t.Errorf("%s should not be secret", name)
		}
	}
}

func TestIsFile(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	sorts(t, IsFile, `
		.env /p/.ENV apps/web/.env.local .env.production.local .env.bak .env~ prod.env .dev.vars .envrc.local
		id_rsa /home/u/.ssh/id_ed25519 /home/u/.ssh/work server.key key.pem privkey.pem ca-key.pem deploy.pem app.p12 AuthKey_1.p8
		/home/u/.aws/credentials credentials.json client_secret_1.json service-account.json secrets.yaml config/secrets.prod.toml
		/home/u/.npmrc .netrc /home/u/.kube/config /home/u/.docker/config.json /home/u/.config/gh/hosts.yml terraform.tfstate.backup`, `
		.env.example .env.local.sample .env.template example.env .env.dist .env.vault env.ts .env.d.ts environment.yml .envrc go.env
		id_rsa.pub /home/u/.ssh/config /home/u/.ssh/known_hosts cert.pem fullchain.pem cacert.pem public.key public_key.pem tls.crt
		docs/secrets.md secrets.go credentials.py src/secrets/store.ts internal/secrets secrets.enc.yaml secrets.example.yaml
		/p/.npmrc config.json service-account.yaml keys.json key tokens.json .env.gpg .`)
}

func TestIsName(t *testing.T) {
	sorts(t, IsName, `
		TOKEN GITHUB_TOKEN STRIPE_SECRET_KEY OPENAI_API_KEY apiKey db_password PGPASSWORD DB_PASS MYSQL_PWD SECRET_KEY_BASE GH_PAT
		AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY ENCRYPTION_KEY NPM_CONFIG__AUTH npm_config__authToken GPG_PASSPHRASE API_KEY_2`, `
		PATH PWD OLDPWD HOME KEY key PASS TESTS_PASS AUTHOR GIT_AUTHOR_NAME SSH_AUTH_SOCK KEYBOARD MONKEY CACHE_KEY MAX_TOKENS
		TOKENIZERS_PARALLELISM TOKEN_URL PASSWORD_FILE JWT_EXPIRES_IN HAS_TOKEN NEXT_PUBLIC_API_KEY STRIPE_PUBLISHABLE_KEY
		GOOGLE_APPLICATION_CREDENTIALS NEXT_PAGE_TOKEN CLIENT_ID SKIP_AUTH _`)
}
