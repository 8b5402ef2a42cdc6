site_name: tasksim
site_description: How similar are two tasks, and will one help to learn the other?
strict: true
use_directory_urls: false

theme:
  name: mkdocs
  highlightjs: false # it would be fetched from another host
  color_mode: auto
  navigation_depth: 3

nav:
  - index.md
  - start.md
  - Guides: [explore.md, paper.md, compare.md, tables.md, learn-together.md, python.md, hosting.md]
  - Method: [method.md, results.md]
  - Reference: [reference.md, command.md, upgrading.md, contributing.md]

markdown_extensions:
  - toc:
      toc_depth: 3

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
