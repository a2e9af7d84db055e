schema: ${BLOG_URL}
documents: main.ts
emitLegacyCommonJSImports: false
generates:
  generated/:
    preset: client
    presetConfig:
      fragmentMasking: false
    config:
      documentMode: string
      useTypeImports: true
      strictScalars: true
      scalars: { UUID: string, Date: string, DateTime: string, Long: string, JSON: unknown }
