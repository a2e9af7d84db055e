import { postgresAdapter } from '@payloadcms/db-postgres'
import { buildConfig } from 'payload'

const field = (name, type, more) => ({ name, type, ...more })

const users = { slug: 'users', auth: { useAPIKey: true }, fields: [] }
const authors = { slug: 'authors', access: { read: () => true }, fields: [field('name', 'text')] }
const pages = {
  slug: 'pages',
  versions: { drafts: true },
  access: { read: ({ req }) => (req.user ? true : { _status: { equals: 'published' } }) },
  fields: [
    field('path', 'text', { unique: true }),
    field('title', 'text'),
    field('date', 'date'),
    field('category', 'text'),
    field('body', 'textarea'),
    field('author', 'relationship', { relationTo: 'authors' }),
    field('parent', 'relationship', { relationTo: 'pages' }),
    field('children', 'join', { collection: 'pages', on: 'parent' }),
  ],
  indexes: ['parent', 'category'].map((first) => ({ fields: [first, 'date'] })),
}

export default buildConfig({
  collections: [users, authors, pages],
  db: postgresAdapter({ pool: { connectionString: process.env.DB_CONNECTION_STRING } }),
  secret: process.env.SECRET,
  telemetry: false,
})
