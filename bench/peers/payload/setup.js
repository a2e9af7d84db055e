// Makes the tables, and the user whose key the writes carry.
import { pushDevSchema } from '@payloadcms/drizzle'
import { getPayload } from 'payload'
import config from './config.js'

const { SECRET: password, TOKEN: apiKey } = process.env
const cms = await getPayload({ config })
await pushDevSchema(cms.db)
await cms.create({ collection: 'users', data: { email: 'bench@example.com', password, apiKey, enableAPIKey: true } })
process.exit()
