package jobs

import "testing"

const (
	goMain = `printf 'package main\nimport "corp.example/greet"\nfunc main() { println(greet.Word) }\n' >main.go` + "\n"
	crate  = `mkdir src; echo 'fn main() { println!("{}", greet::WORD) }' >src/main.rs; echo target >.gitignore
		printf '[package]\nname = "app"\nedition = "2021"\n[dependencies]\ngreet = { version = "1", registry = "corp" }\n' >Cargo.toml` + "\n"
	cMain      = `printf '#include <stdio.h>\nint main(void) { puts("hello"); }\n' >main.c` + "\n"
	mavenBuild = `mkdir -p src/main/java; echo 'class A {}' >src/main/java/A.java
		echo '<project><modelVersion>4.0.0</modelVersion><groupId>app</groupId><artifactId>app</artifactId><version>1</version></project>' >pom.xml
		plugin=org.apache.maven.plugins:maven-compiler-plugin:$(ls /usr/share/maven-repo/org/apache/maven/plugins/maven-compiler-plugin | head -1)
		mvn -q -B -Dmaven.compiler.source=11 -Dmaven.compiler.target=11 $plugin:compile; test -f target/classes/A.class`
)

func TestCompiled(t *testing.T) {
	runAll(t, []job{
		{name: "go get from a private mirror", tools: []tool{golang}, work: goMain + "go mod tidy; go list -deps . | grep greet"},
		{
			name: "Go, with modules downloaded outside", tools: []tool{golang}, work: "go list -deps . | grep greet",
			before: goMain + "go get corp.example/greet@v1.0.0; go env -w GOPROXY=off GOPRIVATE=corp.example",
		},
		{name: "Go, updating past what was downloaded", tools: []tool{golang}, before: goMain + "go get corp.example/greet@v1.0.0", work: "go get corp.example/greet@latest; grep v1.1.0 go.mod"},
		{
			name: "go test -race, with httptest", slow: true, tools: []tool{golang}, work: `cat >a_test.go <<-END
				package app
				import ("net/http"; "net/http/httptest"; "testing")
				func Test(t *testing.T) {
					if _, err := http.Get(httptest.NewServer(nil).URL); err != nil { t.Fatal(err) }
				}
				END
				go test -race -vet=off`,
		},
		{name: "cargo, from a private registry", slow: true, tools: []tool{rust}, work: crate + "cargo run | grep hello; cargo test"},
		{name: "cargo, with crates downloaded outside", slow: true, tools: []tool{rust}, before: crate + "cargo fetch", work: "cargo run --offline | grep hello"},
		{
			name: "HTTPS from Java", slow: true, tools: []tool{java}, work: `cat >Get.java <<-END
				class Get { public static void main(String[] a) throws Exception {
					java.io.File.createTempFile("job", null).delete();
					new java.net.URL("https://` + publicHost + `/hello").openStream().transferTo(System.out);
				} }
				END
				java Get.java | grep hello`,
		},
		{name: "Maven from SDKMAN, with a private mirror", slow: true, tools: []tool{java, sdkmanMaven}, work: mavenBuild},
		{
			name: "Maven, with a login in its own folder", slow: true, tools: []tool{java, sdkmanMaven}, work: mavenBuild,
			before: "mv ~/.m2/settings.xml ~/.sdkman/candidates/maven/current/conf",
		},
		{
			name: "Bundler, with a private source", slow: true, tools: []tool{system("bundle")}, work: "bundle install; bundle exec ruby -e 'require \"greet\"; puts WORD' | grep hello",
			before: `bundle config set --global ` + privateHost + ` me:$TOKEN; bundle config set --global path ~/.gems
				printf 'source "https://` + privateHost + `/ruby"\ngem "greet"\n' >Gemfile`,
		},
		{
			name: "Ruby from rbenv", slow: true, tools: []tool{system("rbenv"), onPathAt("~/.rbenv/shims")}, work: "rbenv version | grep mine; ruby -e 'puts 1'",
			before: "mkdir -p ~/.rbenv/versions/mine/bin; cp /usr/bin/ruby ~/.rbenv/versions/mine/bin; rbenv global mine; rbenv rehash",
		},
		{name: "make and gcc", tools: []tool{system("make", "gcc")}, work: cMain + "make -j2 main; ./main", after: "./main"},
		{
			name: "CMake and CTest", slow: true, tools: []tool{system("cmake")}, work: cMain + `printf '%s\n' 'cmake_minimum_required(VERSION 3.10)' 'project(app C)' \
				'add_executable(app main.c)' 'enable_testing()' 'add_test(it app)' >CMakeLists.txt; cmake -B build; cmake --build build; ctest --test-dir build`,
		},
		{
			name: "gdb", slow: true, tools: []tool{system("gdb")}, expected: "opening /proc/.*/mem", // without a /proc of the sandbox's own
			work: cMain + "gcc -g main.c; gdb -batch -ex 'break main' -ex run -ex continue ./a.out >log; grep 'Breakpoint 1, main' log; grep 'exited normally' log",
		},
	})
}
