package jobs

import "testing"

const (
	greets   = "\n" + `test "$(node -p 'require("greet")')" = hello`
	chromium = `chromium --headless --no-sandbox --disable-gpu --disable-background-networking --disable-component-update --no-first-run`
)

func TestNode(t *testing.T) {
	runAll(t, []job{
		{name: "npm install from a private mirror", tools: []tool{npmrc}, work: "npm install greet" + greets, after: "npm ls" + greets},
		{
			name: "npm, with a token in a variable", tools: []tool{npmrc, variable("NPM_TOKEN", token)},
			before: `sed -i 's/_authToken=.*/_authToken=${NPM_TOKEN}/' ~/.npmrc; grep _authToken ~/.npmrc >.npmrc`, work: "npm install greet" + greets,
		},
		{
			name: "npm, with a mirror on loopback", tools: []tool{npmrc}, work: "npm install greet" + greets,
			before: `sed -i "s|https://[a-z.]*|http://$LOCAL_MIRROR|; s|^//[a-z.]*|//$LOCAL_MIRROR|" ~/.npmrc`,
		},
		{name: "npm, adding to what was installed outside", slow: true, tools: []tool{npmrc}, before: "npm install greet", work: "npm install other; npm ci" + greets},
		{name: "npx", tools: []tool{npmrc}, work: `test "$(npx -y greet)" = hello`},
		{name: "pnpm", tools: []tool{npmrc, pnpm}, work: "pnpm add greet" + greets, after: "pnpm add other" + greets},
		{name: "pnpm, adding to what was installed outside", slow: true, tools: []tool{npmrc, pnpm}, before: "pnpm add greet", work: "pnpm add other" + greets},
		{
			name: "pnpm, in one package of a monorepo", slow: true, tools: []tool{npmrc, pnpm}, in: "packages/web", expected: "repository outside this folder",
			before: `mkdir -p packages/{web,lib}; echo 'packages: [packages/*]' >pnpm-workspace.yaml
				echo '{"name": "lib", "dependencies": {"greet": "1"}}' >packages/lib/package.json; echo 'console.log(require("greet"))' >packages/lib/index.js
				echo '{"name": "web", "dependencies": {"lib": "workspace:*"}, "scripts": {"build": "node -r lib -e 0 >out"}}' >packages/web/package.json
				pnpm install`,
			work: "pnpm run build; grep hello out",
		},
		{name: "Yarn 1", tools: []tool{npmrc, yarn}, work: "yarn add greet" + greets, after: "yarn check"},
		{
			name: "Yarn 4", slow: true, tools: []tool{npmrc, berry}, work: `yarn add greet; yarn node -e 'require("greet")'`, after: `yarn node -e 'require("greet")'`,
			before: `printf 'npmRegistryServer: https://` + privateHost + `/npm\nnpmAuthToken: %s\nnpmAlwaysAuth: true\nenableTelemetry: false\n' $TOKEN >~/.yarnrc.yml; touch yarn.lock`,
		},
		{
			name: "Bun", slow: true, tools: []tool{npmrc, bun}, after: greets,
			work: `bun add greet; echo 'import {test} from "bun:test"; import "greet"; test("it", () => {})' >a.test.ts; bun test; bun build a.test.ts --target bun >/dev/null`,
		},
		{
			name: "a native addon, with Node from nvm", slow: true, tools: []tool{npmrc, nvm, system("g++")}, after: `node -e 'require("./build/Release/addon")'`,
			work: `echo '{"targets": [{"target_name": "addon", "sources": ["addon.c"]}]}' >binding.gyp
				printf '#include <node_api.h>\nNAPI_MODULE_INIT() { return exports; }\n' >addon.c
				CFLAGS=-w npm_package_config_node_gyp_nodedir=$(dirname $(dirname $(which node))) npm install --foreground-scripts`,
		},
		{name: "Node from mise", slow: true, tools: []tool{mise}, before: "mise reshim", work: `node -v | grep v24`},
		{name: "fetch in Node 24", slow: true, tools: []tool{nvm}, work: fetches},
		{name: "fetch in the system's Node", tools: []tool{system("node")}, work: fetches},
		{
			name: "Vite, with the page loaded from outside", slow: true, tools: []tool{npmrc, nvm, dependencies("web"), system("chromium")},
			before: `echo '<script type="module" src="/main.ts"></script>' >index.html; echo 'document.body.append("hel" + "lo" as string)' >main.ts`,
			work: `node node_modules/.bin/vite --port 0 --host 127.0.0.1 >log & trap "kill $!" EXIT
				for i in {1..400}; do [ ! -e seen ] || exit 0; sleep .1; done; exit 1`,
			beside: `trap 'touch seen' EXIT; for i in {1..200}; do url=$(grep -so 'http://[0-9.:]*' log) && break; sleep .1; done
				` + chromium + ` --dump-dom $url | grep hello`,
		},
		{
			name: "Vitest", slow: true, tools: []tool{npmrc, nvm, dependencies("web")},
			work: `echo 'import {test, expect} from "vitest"; test("it", () => expect(1).toBe(1))' >a.test.ts; npx vitest run`,
		},
		{
			name: "Playwright, with Chromium inside", slow: true, tools: []tool{npmrc, dependencies("web", "playwright-core"), system("chromium")}, expected: "^guard: refused .*google", // its own updates
			// A browser that the user has downloaded, where Playwright looks for it.
			before: `browser=$(node -p 'require("playwright-core").chromium.executablePath()'); mkdir -p "$(dirname "$browser")"; ln -s "$(which chromium)" "$browser"`,
			work: `node -e 'const server = require("http").createServer((_, r) => r.end("hello")).listen(0, async () => {
					const browser = await require("playwright-core").chromium.launch({channel: "chromium"}), page = await browser.newPage()
					await page.goto("http://localhost:" + server.address().port)
					// Without guard it would not trust the CA of the test.
					if (process.env.IN_GUARD) await page.evaluate(() => fetch("https://` + publicHost + `/hello", {mode: "no-cors"}).then(() => {}))
					await page.screenshot({path: "page.png"})
					console.log(await page.innerText("body")); await browser.close(); server.close()
				})' | grep hello`,
		},
	})
}

const fetches = `node -e 'fetch("https://` + publicHost + `/hello").then(r => r.text()).then(console.log)' | grep hello
	node -e 'require("https").get("https://` + publicHost + `/hello", r => r.pipe(process.stdout))' | grep hello`
