import http from 'node:http'
import { postgraphile } from 'postgraphile'
import { makePgService } from 'postgraphile/adaptors/pg'
import { grafserv } from 'postgraphile/grafserv/node'
import { PostGraphileAmberPreset } from 'postgraphile/presets/amber'

const preset = {
  extends: [PostGraphileAmberPreset],
  grafserv: { graphiql: false },
  schema: { defaultBehavior: '-connection +list' }, // plain lists are faster than connections
  pgServices: [makePgService({ connectionString: process.env.DB_CONNECTION_STRING, schemas: ['public'], pubsub: false })],
}
const server = http.createServer()
const graphql = postgraphile(preset).createServ(grafserv)
await graphql.addTo(server)
await graphql.ready()
server.listen({ host: process.env.HOST, port: Number(process.env.PORT) })
