version: 2
updates:
  # Every library is a development dependency, but the build bundles many of them into the program.
  - package-ecosystem: npm
    directory: /
    schedule:
      interval: weekly
    # A hijacked version is most often withdrawn within days. Security updates do not wait.
    cooldown:
      default-days: 7
    groups:
      libraries:
        update-types: [minor, patch]
    ignore:
      # These follow the oldest Node that the program supports, typescript-eslint and selfsigned.
      - dependency-name: '@types/node'
        update-types: [version-update:semver-major]
      - dependency-name: typescript
        update-types: [version-update:semver-major, version-update:semver-minor]
      - dependency-name: '@peculiar/x509'
        update-types: [version-update:semver-major]

  - package-ecosystem: github-actions
    directory: /
    schedule:
      interval: weekly
    cooldown:
      default-days: 7
    groups:
      actions:
        patterns: ['*']
