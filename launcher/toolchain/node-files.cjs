
// Yarn and pnpm insist on some of the user's own paths. guard defines `copies` and `stores`.
const program = require('path').basename(process.argv[1] || '')
const fs = require('fs')

// Yarn reads its settings from home whatever it is told, and stops if it may not.
if (/^yarn/.test(program)) {
  for (const [owner, name] of [[fs, 'readFile'], [fs, 'readFileSync'], [fs, 'existsSync'], [fs, 'exists'], [fs, 'access'], [fs.promises, 'readFile']]) {
    const real = owner[name]
    owner[name] = Object.defineProperties((path, ...rest) => real(copies[path] || path, ...rest), Object.getOwnPropertyDescriptors(real))
  }
}

// pnpm notes its store in node_modules, and refuses to work from another. So it is shown the
// project's store, and the user's is written back, which keeps node_modules usable on both sides.
if (/^pnp[mx]/.test(program)) {
  const noted = /^(\s*"?storeDir"?: ["']?)(.*)(\/v\d+["']?,?)$/m
  const outside = new Map()
  const read = fs.promises.readFile
  fs.promises.readFile = async (path, ...rest) => {
    if (!String(path).endsWith('/.modules.yaml')) return read(path, ...rest)
    if (!outside.has(path)) outside.set(path, stores.outside)
    return String(await read(path, ...rest)).replace(noted, (_, key, store, version) => {
      if (store !== stores.inside) outside.set(path, store)
      return key + stores.inside + version
    })
  }
  process.on('exit', () => {
    for (const [path, store] of outside) {
      const text = fs.existsSync(path) ? fs.readFileSync(path, 'utf8') : ''
      if ((noted.exec(text) || [])[2] === stores.inside) fs.writeFileSync(path, text.replace(noted, (_, key, __, version) => key + store + version))
    }
  })
}
