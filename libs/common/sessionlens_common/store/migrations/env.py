"""Run by Alembic, on the connection that `schema.migrate` hands it."""

from alembic import context

from sessionlens_common.store.tables import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,
)
with context.begin_transaction():
    context.run_migrations()
