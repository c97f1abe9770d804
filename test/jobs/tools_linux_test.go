package jobs

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"guard/internal/guardtest"
	"guard/presets"
)

// tool puts a program where people have it.
type tool func(w *guardtest.World)

// installed returns a path below .tools/jobs.
func installed(w *guardtest.World, name string) string {
	path := filepath.Join(guardtest.ToolsFolder(w.T), "jobs", name)
	if _, err := os.Stat(path); err != nil {
		guardtest.Skip(w.T, name+" is not installed; `make test-jobs` installs what the jobs need")
	}
	return path
}

// system is for programs from the system's packages.
func system(names ...string) tool {
	return func(w *guardtest.World) {
		for _, name := range names {
			guardtest.Tool(w.T, name)
		}
	}
}

// put copies the parts of a folder, or with none all of it, into home.
func put(w *guardtest.World, from, to string, parts ...string) {
	guardtest.Check(w.T, os.MkdirAll(w.Path(to), 0o755))
	if len(parts) == 0 {
		parts = []string{"."}
	}
	cp := exec.Command("sh", "-c", `cp -a --parents `+strings.Join(parts, " ")+` "$0"`, w.Path(to))
	cp.Dir = from
	if out, err := cp.CombinedOutput(); err != nil {
		w.T.Fatalf("copying %s: %v: %s", from, err, out)
	}
}

func link(w *guardtest.World, target, name string) {
	guardtest.Check(w.T, os.MkdirAll(filepath.Dir(w.Path(name)), 0o755))
	guardtest.Check(w.T, os.Symlink(target, w.Path(name)))
}

func onPath(w *guardtest.World, dir string) { w.Env["PATH"] = w.Path(dir) + ":" + w.Env["PATH"] }

// npmrc names the private mirror, with its token.
func npmrc(w *guardtest.World) {
	system("node", "npm")(w)
	w.Write("~/.npmrc", "registry=https://"+privateHost+"/npm/\n//"+privateHost+"/npm/:_authToken="+token+"\nalways-auth=true\ncafile="+w.Env["SSL_CERT_FILE"]+"\nfetch-retries=0\nfund=false\naudit=false\nupdate-notifier=false\n")
	w.Write("package.json", `{"name": "app", "version": "1.0.0", "license": "MIT"}`)
	w.Write(".gitignore", "node_modules\n")
}

// global is a package from `npm install -g`, with npm's prefix in home.
func global(set, name, program, file string) tool {
	return func(w *guardtest.World) {
		put(w, installed(w, set+"/node_modules"), "~/.npm-global/lib/node_modules", name)
		link(w, "../lib/node_modules/"+name+"/"+file, "~/.npm-global/bin/"+program)
		onPath(w, "~/.npm-global/bin")
	}
}

var (
	pnpm  = global("managers", "pnpm", "pnpm", "bin/pnpm.cjs")
	yarn  = global("managers", "yarn", "yarn", "bin/yarn.js")
	berry = global("berry", "@yarnpkg/cli-dist", "yarn", "bin/yarn.js")
)

// dependencies are installed in the project already.
func dependencies(set string, names ...string) tool {
	return func(w *guardtest.World) { put(w, installed(w, set+"/node_modules"), "node_modules", names...) }
}

// relocated stops a copy of conda's Node from reading the folder that it was installed in.
func relocated(w *guardtest.World) { w.Env["NODE_OPTIONS"] = "--openssl-config=/dev/null" }

func nvm(w *guardtest.World) {
	put(w, installed(w, "node"), "~/.nvm/versions/node/v24", "bin", "lib", "include/node")
	w.Write("~/.nvm/package.json", "{}") // nvm is a git clone
	w.Write("~/.nvm/.git/HEAD", "")
	relocated(w)
	onPath(w, "~/.nvm/versions/node/v24/bin")
}

func mise(w *guardtest.World) {
	put(w, installed(w, "mise"), "~/.local", "bin/mise", "lib/*.so*")
	put(w, installed(w, "node"), "~/.local/share/mise/installs/node/24.0.0", "bin", "lib")
	w.Write("~/.config/mise/config.toml", "[tools]\nnode = '24.0.0'\n")
	onPath(w, "~/.local/bin")
	onPath(w, "~/.local/share/mise/shims")
	relocated(w)
}

func bun(w *guardtest.World) {
	put(w, installed(w, "bun/node_modules/bun"), "~/.bun", "bin/bun.exe")
	link(w, "bun.exe", "~/.bun/bin/bun")
	w.Env["BUN_INSTALL"] = w.Path("~/.bun")
	onPath(w, "~/.bun/bin")
}

func pipConf(w *guardtest.World) {
	w.Write("~/.config/pip/pip.conf", "[global]\nindex-url = https://me:"+token+"@"+privateHost+"/pypi/\ndisable-pip-version-check = true\n")
	w.Write(".gitignore", ".venv\n")
}

func uv(w *guardtest.World) {
	put(w, installed(w, "uv"), "~/.local", "bin/uv", "bin/uvx")
	w.Write("~/.config/uv/uv.toml", "[[index]]\nurl = 'https://me:"+token+"@"+privateHost+"/pypi/'\ndefault = true\n")
	onPath(w, "~/.local/bin")
}

func conda(w *guardtest.World) {
	put(w, installed(w, "conda"), "~/miniforge3")
	// The installer writes its own folder into the script.
	_, script, _ := strings.Cut(w.Read("~/miniforge3/bin/conda"), "\n")
	w.Write("~/miniforge3/bin/conda", "#!"+w.Path("~/miniforge3/bin/python")+"\n"+script)
	w.Write("~/.condarc", "channels: ['https://"+privateHost+"/t/"+token+"/conda']\nnotify_outdated_conda: false\n")
	onPath(w, "~/miniforge3/bin")
}

func golang(w *guardtest.World) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	guardtest.Check(w.T, err)
	link(w, presets.Real(strings.TrimSpace(string(root))), "~/sdk/go")
	w.Write("~/.config/go/env", "GOPROXY=https://me:"+token+"@"+privateHost+"/go\nGONOSUMDB=corp.example\n")
	w.Write("go.mod", "module app\n\ngo 1.24\n")
	onPath(w, "~/sdk/go/bin")
}

// rust goes through rustup where the machine has it.
func rust(w *guardtest.World) {
	const toolchain = "~/.rustup/toolchains/mine"
	put(w, installed(w, "rust"), toolchain, "bin/cargo", "bin/rustc", "lib/*.so*", "lib/rustlib/*-linux-gnu")
	w.Write("~/.rustup/settings.toml", "version = '12'\ndefault_toolchain = 'mine'\n")
	rustup, err := exec.LookPath("rustup")
	if err == nil {
		put(w, filepath.Dir(rustup), "~/.cargo/bin", "rustup")
	}
	for _, name := range []string{"cargo", "rustc"} {
		link(w, map[bool]string{true: "rustup", false: w.Path(toolchain + "/bin/" + name)}[err == nil], "~/.cargo/bin/"+name)
	}
	w.Write("~/.cargo/config.toml", "[registries.corp]\nindex = 'sparse+https://"+privateHost+"/cargo/'\ncredential-provider = 'cargo:token'\n"+
		"[target.'cfg(unix)']\nlinker = 'gcc'\n")
	w.Write("~/.cargo/credentials.toml", "[registries.corp]\ntoken = '"+token+"'\n")
	w.Env["CARGO_HTTP_CAINFO"] = w.Env["SSL_CERT_FILE"]
	onPath(w, "~/.cargo/bin")
}

// java trusts the sites, and has its home where HOME is, which the test's user has not.
func java(w *guardtest.World) {
	system("javac")(w)
	w.Sh(`keytool -importcert -noprompt -file "$SSL_CERT_FILE" -keystore ~/trust.jks -storetype jks -storepass changeit`).Succeeds()
	w.Env["JAVA_TOOL_OPTIONS"] = "-Duser.home=" + w.Home + " -Djavax.net.ssl.trustStore=" + w.Path("~/trust.jks")
}

func sdkmanMaven(w *guardtest.World) {
	const candidates = "~/.sdkman/candidates/maven/"
	put(w, installed(w, "maven/opt/maven"), candidates+"3.9")
	link(w, "3.9", candidates+"current")
	w.Write("~/.m2/settings.xml", `<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
		<servers><server><id>corp</id><username>me</username><password>`+token+`</password></server></servers>
		<mirrors><mirror><id>corp</id><mirrorOf>*</mirrorOf><url>https://`+privateHost+`/maven</url></mirror></mirrors></settings>`)
	onPath(w, candidates+"current/bin")
}

func variable(name, value string) tool { return func(w *guardtest.World) { w.Env[name] = value } }

func onPathAt(dir string) tool { return func(w *guardtest.World) { onPath(w, dir) } }
