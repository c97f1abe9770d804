
// Chromium reads no variable for certificates. One that Playwright or Puppeteer starts is told to
// accept the run's CA, which guard defines as `authority`.
const { ChildProcess } = require('child_process')
const spawn = ChildProcess.prototype.spawn
ChildProcess.prototype.spawn = function (options) {
  const has = (flag) => (options.args || []).some((arg) => String(arg).startsWith(flag))
  const accept = '--ignore-certificate-errors-spki-list='
  if (has('--remote-debugging-') && has('--user-data-dir') && !has(accept)) options.args.push(accept + authority)
  return spawn.call(this, options)
}
