// Usage: node workers.cjs COUNT SERVER. Runs several copies of a server on one port, and ends when one does.
const cluster = require('node:cluster')

const [count, exec] = process.argv.slice(2)
cluster.setupPrimary({ exec, args: [] })
Array.from({ length: Number(count) }, () => cluster.fork().once('exit', () => process.exit(1)))
