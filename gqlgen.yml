# Run `go generate ./graph` after changing this file, the schema or a type in graph/model.
# Resolvers are written by hand in resolver/, and the compiler checks them against graph.ResolverRoot.
schema: [schema.graphqls]

exec:
  package: graph
  layout: follow-schema
  dir: graph
  worker_limit: 1024 # goroutines for the items of one list

model:
  package: model
  filename: graph/model/models.generated.go

autobind: [treecms/graph/model]

omit_complexity: true
omit_root_models: true
omit_slice_element_pointers: true
omit_enum_json_marshalers: true
omit_gqlgen_version_in_file_notice: true
skip_mod_tidy: true
skip_validation: true

models:
  UUID: {model: treecms/graph/model.UUID}
  DateTime: {model: treecms/graph/model.DateTime}
  NodeID: {model: treecms/graph/model.NodeID}
  # Inputs arrive decoded, and outputs leave as the text that is stored.
  JSON: {model: [github.com/99designs/gqlgen/graphql.Any, treecms/graph/model.JSONText]}
  ID: {model: github.com/99designs/gqlgen/graphql.ID}
  Int: {model: github.com/99designs/gqlgen/graphql.Int}
  Resolution:
    fields:
      value: {omittable: true} # null is a value
