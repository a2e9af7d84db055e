// Payload's GraphQL route on a plain HTTP server, which spares it the cost of Next.js.
import http from 'node:http'
import { buffer } from 'node:stream/consumers'
import { getPayload } from 'payload'
import config from './config.js'
import { GRAPHQL_POST } from './node_modules/@payloadcms/next/dist/routes/graphql/index.js'

const { HOST: host, PORT: port } = process.env
const url = `http://${host}:${port}/api/graphql`
const route = GRAPHQL_POST(config)

async function answer(incoming, outgoing) {
  const result = await route(new Request(url, { method: 'POST', headers: incoming.headers, body: await buffer(incoming) }))
  const body = Buffer.from(await result.arrayBuffer())
  outgoing.statusCode = result.status
  outgoing.setHeaders(result.headers).end(body)
}

await getPayload({ config })
http
  .createServer((incoming, outgoing) => answer(incoming, outgoing).catch((error) => outgoing.writeHead(500).end(`${error}`)))
  .listen({ host, port: Number(port) })
