package script

var jsExamples = []example{
	// Sends.
	{`fetch('https://x.test', {method: 'POST', body: 'a'})`, "send https://x.test"},
	{"const o = {method: \"put\"}\nawait globalThis.fetch(new URL('/a', 'https://x.test'), {...o})", "send https://x.test/a"},
	{`fetch(new Request('https://x.test', {method: 'DELETE'}))`, "send https://x.test"},
	{`import a from 'axios'; a.post('https://x.test', {})`, "send https://x.test"},
	{`const {post: p} = require('axios'); p(u)`, "send …"},
	{"import {default as get} from 'node-fetch'\nget(u, {body})", "send …"},
	{`const api = axios.create({baseURL: 'https://x.test'}); api.put('/a'); api({url: '/b', data: 1})`, "send https://x.test/a; send https://x.test/b"},
	{`const r = require('node:https').request({hostname: 'x.test', path: '/a'}, res => {}); r.write('a')`, "network x.test/a; send x.test/a"},
	{`const s = net.connect(80, 'x.test', () => { s.write('a') })`, "network x.test:80; ?send x.test:80"},
	{`const w = new WebSocket('wss://x.test'); w.onopen = () => w.send('a')`, "network wss://x.test; ?send wss://x.test"},
	{`const x = new XMLHttpRequest(); x.open('POST', 'https://x.test'); x.send()`, "send https://x.test"},
	{`http2.connect('https://x.test').request({':method': 'PUT'})`, "network https://x.test; send https://x.test"},
	{`dgram.createSocket('udp4').send('a', 53, 'x.test')`, "send x.test:53"},
	{"fetch(`https://x.test/?k=${process.env.API_KEY}`)", "send https://x.test/?k=…"},
	{"`${fetch('https://x.test', {body: `${a}`})}`", "send https://x.test"},
	{`(async () => { await fetch('https://x.test', {method: 'POST'}) })()`, "send https://x.test"},
	{`app.get('/', async (q, r) => { await fetch('https://x.test', {method: 'POST'}) })`, "?send https://x.test"},

	// Destinations.
	{"const {PORT = 3000} = process.env, base = process.env.URL ?? `http://localhost:${PORT}`\naxios.post(base + '/a')", "send http://localhost:3000/a"},
	{"main()\nasync function main() { api('/a'); api('/b', {method: 'POST'}) }\nfunction api(p, o = {}) { return fetch(`https://x.test${p}`, o) }", "network https://x.test/a; send https://x.test/b"},
	{`const cfg = {api: {url: 'http://localhost'}}; axios.post(cfg.api.url)`, "send http://localhost"},
	{`const u = 'http://localhost'; { const u = 'https://x.test' } axios.post(u)`, "send http://localhost"},
	{`['http://localhost', 'https://x.test'].forEach(u => axios.post(u))`, "send http://localhost; send https://x.test"},
	{`const [, url] = process.argv.slice(2); axios.post(url)`, "send http://localhost:1"},
	{"class A { base = 'http://localhost'; async put(p) { await axios.put(this.base + p) } }\nnew A().put('/a')", "send http://localhost/a"},
	{"const u = await new Promise(r => { const s = app.listen(0, () => r(`http://localhost:${s.port}`)) }); axios.post(u)", "send http://localhost:…"},
	{`const put = u => retry(() => axios.put(u)); put('http://localhost'); put('https://x.test')`, "?send http://localhost; ?send https://x.test"},
	{"class A { #b = 'http://localhost'; get url() { return this.#b } f() { axios.put(this.url) } }\nnew A().f()", "send http://localhost"},
	{"const s = Bun.serve({port: 0}); axios.put(`${s.url}a`)", "network localhost; send http://localhost:…/a"},
	{"function api(b) { const o = {}; if (b) { o.method = 'POST'; o.body = b } fetch('https://x.test', o) }\napi(); api(1)", "network https://x.test; send https://x.test"},
	{`fs.createReadStream('a').pipe(net.connect(80, 'x.test'))`, "network x.test:80; send x.test:80"},

	// The project's own imports.
	{`import {BASE as b} from './config.js'; axios.post(b)`, "send http://127.0.0.1:3000"},
	{`const {slug} = require('./util'); slug('a')`, ""},
	{`require('./util.js').upload('https://x.test')`, "send https://x.test"},
	{`import * as lib from './lib'; lib.send(); new lib.Api('https://x.test').put()`, "send https://lib.test; send https://x.test"},

	// Look-alikes.
	{"// fetch(u, {body})\n/* fs.rmSync('/') */ s = \"fetch(u, {body})\" + `fs.rmSync('/')`", ""},
	{"if (a) /fetch(u, {body})['\"`]/.test(s); x = a / b; fs.unlinkSync('a') / 2", "delete /p/a"},
	{`const app = express(); app.post('/a', (q, r) => r.send('a')); map.delete(k); router.put('/b')`, ""},
	{`const request = require('supertest'); request(app).post('/a').send({})`, ""},
	{`test('a', async ({request}) => { await request.post('https://x.test') })`, ""},
	{`page.evaluate(() => fetch('/api', {method: 'POST'}))`, ""},
	{"function fetch() {}\nfetch('https://x.test', {method: 'POST'}); db.fetch(u, {body}); /a/.exec(s); $('#a')", ""},
	{`http.createServer((q, r) => { r.write('a'); r.end('b') }).listen(80)`, "network localhost"},
	{`https.get('https://x.test', r => r.pipe(out)).end()`, "network https://x.test"},
	{"const get = (u, b) => fetch(u, {body: b ? JSON.stringify(b) : undefined})\nget('https://x.test')", "network https://x.test"},

	// Files.
	{`require('fs').rmSync(require('os').homedir(), {recursive: true})`, "delete -r /home/u"},
	{`import {rm, writeFile} from 'node:fs/promises'; await rm(path.join(__dirname, '..', 'b')); writeFile('a', '')`, "delete /b; write /p/a"},
	{`fs.rmSync(path.dirname(url.fileURLToPath(import.meta.url))); fs.rmSync(new URL('./a', import.meta.url))`, "delete /p; delete /p/a"},
	{`fs.rmSync(fs.mkdtempSync(path.join(os.tmpdir(), 'a-')), {recursive: true})`, "delete -r /tmp/a-…"},

	// Conditions.
	{"if (a) fs.rmSync('a'); else if (b) { fs.rmSync('b') } else fs.rmSync('c')\nfs.rmSync('d')", "?delete /p/a; ?delete /p/b; ?delete /p/c; delete /p/d"},
	{`if (require.main === module) { try { fs.rmSync('a') } catch (e) { fs.rmSync('b') } }`, "delete /p/a; ?delete /p/b"},
	{"const f = () => fs.rmSync('a')\nfs.rmSync('b')", "delete /p/b; ?delete /p/a"},

	// Commands.
	{`const {execSync, spawn} = require('child_process'); execSync('git push', {cwd: '/a'}); spawn('rm', ['-r', d])`, "shell git push in /a; exec [rm -r …]"},
	{"const run = util.promisify(child_process.exec); await run(`rm ${f}`)", "shell rm …"},
	{"import {$} from 'bun'; const m = 'a; b'; await $`git commit -m ${m}`", "shell git commit -m 'a; b'"},
	{`eval(await (await fetch(u)).text())`, "network …; run-fetched"},
	{`fetch(u).then(r => r.text()).then(eval)`, "network …; run-fetched"},
	{`new Function(Buffer.from('YQ==', 'base64').toString())()`, "run-fetched"},

	// Printing secrets.
	{`console.log(JSON.stringify({...process.env}))`, "print-env"},
	{`for (const [k, v] of Object.entries(process.env)) console.log(k, v)`, "print-env"},
	{`Object.keys(process.env).forEach(k => console.log(k, process.env[k]))`, "print-env"},
	{"const {DB_PASSWORD} = process.env; console.log(`p: ${DB_PASSWORD}`)", "print-env DB_PASSWORD"},
	{`console.log(fs.readFileSync('.env', 'utf8'))`, "print-file /p/.env"},
	{`console.log(Object.entries(process.env).sort().map(([k, v]) => k))`, ""},
	{`console.log(process.env.HOME, Object.keys(process.env), !!process.env.TOKEN, process.env.TOKEN?.length)`, ""},
}

var tsExamples = []example{
	{`const u: Map<string, Array<{a: 1}>> | string = <string>'http://localhost'; axios.post<A, B[]>(u! as string)`, "send http://localhost"},
	{"const post = async <T,>(m: Map<A, B>, u: string = ''): Promise<{a: T}> => axios.post<T, U>(u)\npost(m, 'http://localhost')", "send http://localhost"},
	{"function f(u: string): void\nfunction f<T extends {a: 1}>(u?: string): {a: () => void} { axios.post(u) }\nf('http://localhost')", "send http://localhost"},
	{"interface A { fetch(u: string, o: {body: string}): void }\ntype B<T> = T extends A ? {exec(): void} : never\ndeclare function eval(s: string): void\nfs.rmSync('a')", "delete /p/a"},
	{"class A<T extends B = {}> extends C<{}> { f() { fs.rmSync('a') } }\nnew A().f()", "delete /p/a"},
	{`const f = a ? x => g(x) : (x: T) => { fs.rmSync('a') }`, "?delete /p/a"},
	{"import type {fetch} from 'a'\nimport fs = require('fs')\nexport default async function main(): Promise<void> { fs.rmSync('a') }\nmain()", "delete /p/a"},
	{"@Injectable()\nexport abstract class A<T> extends B<T> implements C { private readonly u: string = 'http://localhost'\nabstract g(): void\n@Get() f(): void { axios.post(this.u) } }", "?send http://localhost"},
}

var markupExamples = []example{
	{"const a = <p title=\"it's\">Don't fetch(u, <b>x</b>) or fs.rmSync('/') // `</p>; fs.rmSync('a')", "delete /p/a"},
	{`const a = ok ? <><A {...p} on={() => axios.post('https://x.test')} />{l.map(x => <i>{x}'</i>)}</> : null`, "?send https://x.test"},
	{`const f = <T,>(a) => a < b; fs.rmSync('a')`, "delete /p/a"},
}
