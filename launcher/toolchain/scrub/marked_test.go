package scrub

import "testing"

func TestHoldsSecret(t *testing.T) {
	const key = "q8Zr41LmT0x7Vb2Nc95KdW3e"
	for want, all := range map[bool][]string{
		true: {
			"srv --api-key hunter2", "--password=hunter2", "postgresql://u:hunter2@db.example/x", "redis://:hunter2@db.example", "https://" + key + "@git.example",
			"https://mcp.example/mcp?a=1&apiKey=hunter2", "https://mcp.example/mcp?key=" + key, "https://mcp.example/s/" + key + "/mcp",
			"Authorization=Bearer abc12345", "a=b,x-honeycomb-key=hunter2", "Authorization: Bearer abc12345", "Authorization:" + key, "X-Api-Key: hunter2",
			"Bash(PGPASSWORD=postgres psql:*)", `Bash(export API_TOKEN="hunter2")`, "curl -u me:hunter2 x", `{"apiKey": "hunter2"}`, `{"apiKey":"hunter2"}`,
			"Server=db;Password=hunter2;", "-Dhttps.proxyPassword=hunter2", "--env=DB_PASSWORD=hunter2", "echo ghp_" + key + key,
		},
		false: {
			"", "Bash(gh auth token:*)", "Bash(npm run test:*)", "Bash(curl http://localhost:*)", "Bash(* --token *)", "Read(~/.aws/credentials)",
			"docker run -i -u 1000:1000 -e GITHUB_TOKEN ghcr.io/github/server", "--token ${GITHUB_TOKEN}", "Authorization: Bearer ${KEY}", "--api-key=$KEY",
			"--ssh-key ~/.ssh/id", "--max-tokens 4096", "--no-auth --port 80", "SKIP_AUTH=1", "postgresql://me@localhost/db", "ssh://git@git.example/a",
			"https://mcp.example/mcp?author=me", "https://u:${PASSWORD}@db.example", "claude-3-5-sonnet-20241022", "npm run secret:scan",
			"Keep the token short, and use basic English", "git+https://git.example/a@3f9a1c7e5b2d4f6a8c0e1b3d5f7a9c2e4b6d8f0a",
		},
	} {
		for _, text := range all {
			if HoldsSecret(text) != want {
				t.Errorf("HoldsSecret(%q) is not %v", text, want)
			}
		}
	}
}
