// Writes the many small files of a Strapi project, then makes its tables, public rights and API token.
const fs = require('node:fs')
const path = require('node:path')

const { DB_CONNECTION_STRING: connectionString, HOST: host, PORT: port, SECRET: secret, TOKEN: token } = process.env

const config = {
  server: { host, port: Number(port), app: { keys: [secret] }, logger: { updates: { enabled: false } } },
  database: { connection: { client: 'postgres', connection: { connectionString }, pool: { min: 2, max: 10 } } },
  admin: {
    serveAdminPanel: false,
    ai: { enabled: false },
    auth: { secret },
    apiToken: { salt: secret },
    transfer: { token: { salt: secret } },
    secrets: { encryptionKey: secret },
  },
  plugins: { graphql: { config: { landingPage: false } }, 'users-permissions': { config: { jwtSecret: secret } } },
  logger: { level: 'warn' },
}

const link = (relation, type, more) => ({ type: 'relation', relation, target: `api::${type}.${type}`, ...more })
const types = {
  author: { name: { type: 'string' } },
  page: {
    path: { type: 'string', unique: true },
    title: { type: 'string' },
    date: { type: 'datetime' },
    category: { type: 'string' },
    body: { type: 'text' },
    author: link('manyToOne', 'author'),
    parent: link('manyToOne', 'page', { inversedBy: 'children' }),
    children: link('oneToMany', 'page', { mappedBy: 'parent' }),
  },
}

function write(file, text) {
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.writeFileSync(file, text)
}

function writeProject() {
  fs.mkdirSync('public/uploads', { recursive: true })
  for (const [name, settings] of Object.entries(config)) write(`config/${name}.js`, `module.exports = ${JSON.stringify(settings)}`)
  for (const [name, attributes] of Object.entries(types)) {
    const info = { singularName: name, pluralName: `${name}s`, displayName: name }
    const options = { draftAndPublish: name === 'page' }
    const schema = { kind: 'collectionType', collectionName: info.pluralName, info, options, attributes }
    write(`src/api/${name}/content-types/${name}/schema.json`, JSON.stringify(schema))
    for (const [folder, part] of Object.entries({ controllers: 'Controller', routes: 'Router', services: 'Service' })) {
      const source = `module.exports = require('@strapi/strapi').factories.createCore${part}('api::${name}.${name}')`
      write(`src/api/${name}/${folder}/${name}.js`, source)
    }
  }
}

async function main() {
  writeProject()
  const app = await require('@strapi/strapi').createStrapi().load()
  const create = (model, data) => app.db.query(model).create({ data })
  const anyone = await app.db.query('plugin::users-permissions.role').findOne({ where: { type: 'public' } })
  for (const action of ['page.page.find', 'page.page.findOne', 'author.author.find']) {
    await create('plugin::users-permissions.permission', { role: anyone.id, action: `api::${action}` })
  }
  await create('admin::api-token', { name: 'bench', type: 'full-access', accessKey: app.service('admin::api-token').hash(token) })
  process.exit()
}

main()
