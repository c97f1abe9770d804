package proxy

import (
	"slices"
	"strings"
	"sync"

	"guard/internal/journal"
	"guard/presets"
)

// chatter is where tools report to by themselves. They carry on when refused, so the user need not hear of it at exit.
var chatter = [...]struct{ host, path string }{
	{"", "/-/npm/v1/security/"},                 // npm's audit after each install
	{"api.anthropic.com", "/api/event_logging"}, // Claude Code
	{"statsig.anthropic.com", ""},
	{"*.datadoghq.com", "/api/v2/logs"},
	{"*.sentry.io", "/api/"},
	{"cafe.github.com", ""}, // gh
	{"telemetry.nextjs.org", ""},
	{"telemetry.vercel.com", ""}, // Turborepo
	{"telemetry.nuxt.com", ""},
	{"telemetry.astro.build", ""},
	{"analytics.gatsbyjs.com", ""},
	{"storybook.js.org", "/event-log"},
	{"checkpoint.prisma.io", ""},
	{"checkpoint-api.hashicorp.com", ""},
	{"sparrow.cloudflare.com", ""},       // Wrangler
	{"dc.services.visualstudio.com", ""}, // dotnet
	{"*.in.applicationinsights.azure.com", ""},
	{"*.google-analytics.com", ""}, // Angular, Flutter
	{"analytics.brew.sh", ""},
	{"update.googleapis.com", ""}, // Chromium, from here on
	{"optimizationguide-pa.googleapis.com", ""},
	{"content-autofill.googleapis.com", ""},
	{"clients2.google.com", ""},
	{"android.clients.google.com", ""},
	{"accounts.google.com", "/ListAccounts"},
}

func isChatter(host, path string) bool {
	for _, c := range chatter {
		if (c.host == "" || presets.MatchHost(c.host, host, 0)) && strings.Contains(path, c.path) {
			return true
		}
	}
	return false
}

// maxQuiet subjects are journalled quietly, once each. A program that makes up more is no longer chattering.
const maxQuiet = 32

type quietLog struct {
	mu   sync.Mutex
	seen []string
}

// recordQuietly reports whether the entry is in the journal.
func (p *Proxy) recordQuietly(e journal.Entry) bool {
	p.quiet.mu.Lock()
	defer p.quiet.mu.Unlock()
	if slices.Contains(p.quiet.seen, e.Subject) {
		return true
	}
	e.Run = p.run.ID
	if len(p.quiet.seen) == maxQuiet || journal.Append(p.run.Policy.Dirs.ProjectState, e, p.known.Redact) != nil {
		return false
	}
	p.quiet.seen = append(p.quiet.seen, e.Subject)
	return true
}
