# A tag publishes a release. A run by hand is a dry run: it tests and builds everything, and publishes nothing.
name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yaml

  peers:
    uses: ./.github/workflows/peers.yaml

  release:
    needs: [test, peers]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write # the GitHub Release
      packages: write # the image and the chart
      id-token: write # cosign
    defaults:
      run:
        # Naming the shell makes a pipeline fail when any part of it does.
        shell: bash
    env:
      PUBLISH: ${{ github.event_name == 'push' }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
      - uses: docker/setup-buildx-action@37fe631027851001ddb9b187196cc803df7f5f0e # v4.3.0
      - uses: sigstore/cosign-installer@6f9f17788090df1f26f669e9d70d6ae9567deba6 # v4.1.2

      - name: Name the release
        run: |
          version=$(jq --raw-output .version package.json)
          if [[ $PUBLISH == true && $GITHUB_REF_NAME != "v$version" ]]; then
            echo "The tag is $GITHUB_REF_NAME, but the project's version is $version." >&2
            exit 1
          fi
          if [[ $version == *-* ]]; then prerelease=true; else prerelease=false; fi
          {
            echo "VERSION=$version"
            echo "PRERELEASE=$prerelease"
            echo "REGISTRY=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}"
          } >>"$GITHUB_ENV"
          # npm accepts provenance only from the repository that the package names.
          npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"

      - name: Take the release's notes from the changelog
        run: |
          awk -v version="$VERSION" '/^## / { found = ($2 == version); next } found' CHANGELOG.md >"$RUNNER_TEMP/notes.md"
          grep --quiet . "$RUNNER_TEMP/notes.md" || { echo "CHANGELOG.md has no section $VERSION." >&2; exit 1; }

      - name: Build the chart, the package and the plugin
        env:
          KEYRING: ${{ secrets.HELM_PLUGIN_KEYRING }}
          KEY: ${{ vars.HELM_PLUGIN_KEY }}
        run: |
          signing=()
          if [[ -n $KEYRING ]]; then
            trap 'rm "$RUNNER_TEMP/keyring"' EXIT
            base64 --decode <<<"$KEYRING" >"$RUNNER_TEMP/keyring"
            signing=(--keyring "$RUNNER_TEMP/keyring" --key "$KEY")
          fi
          env --unset KEYRING npm run artifacts -- --registry "$REGISTRY" "${signing[@]}"

      # Helm and cosign read this login too.
      - name: Log in to the registry
        if: env.PUBLISH == 'true'
        env:
          TOKEN: ${{ github.token }}
        run: docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"

      - name: Build the image, and push it
        id: image
        uses: docker/build-push-action@53b7df96c91f9c12dcc8a07bcb9ccacbed38856a # v7.3.0
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          build-args: REGISTRY=${{ env.REGISTRY }}
          tags: ${{ env.REGISTRY }}/webhook-certs:${{ env.VERSION }}
          labels: |
            org.opencontainers.image.source=${{ github.server_url }}/${{ github.repository }}
            org.opencontainers.image.version=${{ env.VERSION }}
            org.opencontainers.image.revision=${{ github.sha }}
          sbom: true
          provenance: mode=max
          push: ${{ env.PUBLISH }}

      - name: Push the chart, and sign it and the image
        if: env.PUBLISH == 'true'
        env:
          IMAGE_DIGEST: ${{ steps.image.outputs.digest }}
        run: |
          scripts/with-tools helm4 push "artifacts/webhook-certs-chart-$VERSION.tgz" "oci://$REGISTRY/charts" 2>&1 |
            tee "$RUNNER_TEMP/pushed"
          chart_digest=$(sed -n 's/^Digest: //p' "$RUNNER_TEMP/pushed")
          cosign sign --yes "$REGISTRY/webhook-certs@$IMAGE_DIGEST" "$REGISTRY/charts/webhook-certs@$chart_digest"

      - name: Create the GitHub Release
        if: env.PUBLISH == 'true'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "v$VERSION" artifacts/* --verify-tag --title "$VERSION" \
            --notes-file "$RUNNER_TEMP/notes.md" --prerelease="$PRERELEASE"

  # A job of its own, so that it can be run again when the GitHub Release exists.
  npm:
    needs: release
    if: github.event_name == 'push' && vars.PUBLISH_TO_NPM == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
      id-token: write # trusted publishing, which needs no token
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
      - name: Publish the release's package
        env:
          GH_TOKEN: ${{ github.token }}
          TAG: ${{ contains(github.ref_name, '-') && 'next' || 'latest' }}
        run: |
          gh release download "$GITHUB_REF_NAME" --pattern 'webhook-certs-npm-*.tgz' --output package.tgz
          scripts/with-tools npm publish ./package.tgz --tag "$TAG"
