// Loaded into Node inside guard. Before 24.5, Node ignores HTTPS_PROXY for some or all of its
// requests, so this sends its connections to other machines through guard's proxy.
'use strict'

const [major, minor] = process.versions.node.split('.').map(Number)
const proxy = /^http:\/\/(guard:\w+)@([\d.]+):(\d+)$/.exec(process.env.HTTPS_PROXY || '')

if (proxy && (major < 24 || (major === 24 && minor < 5))) {
  const net = require('net')
  const tls = require('tls')
  const { Duplex } = require('stream')
  const connect = net.connect
  const secure = tls.connect

  // Returns the options of a connection to another machine, in whichever form they were passed.
  const remote = ([first, host, more]) => {
    const options = typeof first === 'object' ? { ...first } : { port: first, host, ...(typeof more === 'object' && more) }
    const local = /^((.+\.)?localhost|127\..*|0\.0\.0\.0|::1?)$/
    return typeof options.host === 'string' && options.port && !options.socket && !options.path && !local.test(options.host) && options
  }

  // Returns a socket to the proxy that behaves as one to the host.
  const tunnel = ({ host, port }) => {
    const socket = connect(proxy[3], proxy[2])
    const target = `${net.isIPv6(host) ? `[${host}]` : host}:${port}`
    socket.write(`CONNECT ${target} HTTP/1.1\r\nHost: ${target}\r\nProxy-Authorization: Basic ${Buffer.from(proxy[1]).toString('base64')}\r\n\r\n`)
    let head = Buffer.alloc(0)
    socket.push = (chunk) => {
      if (chunk) head = Buffer.concat([head, chunk])
      const end = head.indexOf('\r\n\r\n')
      if (chunk && end < 0) return true
      delete socket.push
      if (head.toString('latin1', 9, 12) === '200') return socket.push(head.subarray(end + 4))
      socket.destroy(Object.assign(new Error(head.subarray(end + 4).toString().trim() || `cannot reach ${target}`), { code: 'ECONNREFUSED' }))
      return false
    }
    return socket
  }

  net.connect = net.createConnection = (...args) => {
    const options = remote(args)
    if (!options || Number(options.port) !== 80) return connect(...args)
    const connected = args.find((arg) => typeof arg === 'function')
    return connected ? tunnel(options).once('connect', connected) : tunnel(options)
  }
  require('http').Agent.prototype.createConnection = net.connect

  tls.connect = (...args) => {
    const options = remote(args)
    if (!options) return secure(...args)
    const socket = tunnel(options)
    // TLS would take over a real socket's descriptor, and so read the proxy's answer as its own.
    const stream = new Duplex({
      read: () => socket.resume(),
      write: (chunk, _, done) => socket.write(chunk, done),
      final: (done) => socket.end(done),
      destroy: (error, done) => { socket.destroy(); done(error) },
    })
    socket.on('data', (chunk) => stream.push(chunk) || socket.pause())
    socket.on('end', () => stream.push(null)).on('error', (error) => stream.destroy(error))
    const secured = secure({ ...options, socket: stream }, args.find((arg) => typeof arg === 'function'))
    for (const method of ['ref', 'unref']) secured[method] = () => { socket[method](); return secured }
    return secured
  }
}
