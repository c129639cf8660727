# For `prefect deploy --all`; docs/operation.md has the steps.
# Change `config` to the absolute path of your own TOML file, and `workspace` to your own.
name: glyphparts
pull: [] # the worker imports the installed package

definitions:
  common: &common
    work_pool: { name: glyphparts }
    concurrency_limit: null # a run that would overlap another cancels itself
  # A worker starts each run in a temporary folder, so the workspace must not be relative.
  settings: &settings
    workspace: ~/glyphparts-workspace

deployments:
  - <<: *common
    name: scheduled
    entrypoint: glyphparts.flows.rebuild.rebuild
    parameters: { config: demo, settings: *settings }
    schedules: [{ cron: "0 3 * * *", timezone: UTC }]

  - <<: *common
    name: on-demand
    entrypoint: glyphparts.flows.rebuild.rebuild_dataset
    parameters: { config: demo, settings: *settings }

  - <<: *common
    name: on-demand
    entrypoint: glyphparts.flows.rebuild.rebuild_model
    parameters: { config: demo, settings: *settings }

  - <<: *common
    name: on-demand
    entrypoint: glyphparts.flows.sweep.sweep
    parameters: { config: sweep, settings: *settings }

  - <<: *common
    name: on-demand
    entrypoint: glyphparts.flows.evaluate.evaluate
    parameters: { models: [current], settings: *settings }
