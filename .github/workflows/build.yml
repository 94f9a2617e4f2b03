name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python run.py test -rs

  wheel:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Build
        run: |
          pipx run build
          python -m venv "$RUNNER_TEMP/installed"
          "$RUNNER_TEMP/installed/bin/pip" install dist/*.whl
      - name: Start it
        run: |
          export ISLAND_COMMAND=$RUNNER_TEMP/installed/bin/agent-island
          python run.py test -m packages tests/packaging/test_installed.py
      - uses: actions/upload-artifact@v5
        with:
          name: python
          path: dist/

  windows:
    runs-on: windows-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Build
        run: |
          choco install nsis --yes --no-progress
          python -m pip install --editable . --requirement packaging/requirements.txt
          python packaging/make_app.py
      - name: Install it, start it and uninstall it
        shell: pwsh
        run: |
          $folder = "$env:LOCALAPPDATA\Programs\Agent Island"
          Start-Process (Get-Item dist\*-setup.exe) /S -Wait
          $env:ISLAND_COMMAND = "$folder\agent-island.exe"
          python run.py test -m packages tests/packaging/test_installed.py
          if ($LASTEXITCODE) { exit $LASTEXITCODE }
          Start-Process "$folder\Uninstall Agent Island.exe" /S -Wait
          if (Test-Path $folder) { throw "The uninstaller left $folder" }
      - uses: actions/upload-artifact@v5
        with:
          name: windows
          path: dist/*-setup.exe

  macos:
    runs-on: macos-latest
    timeout-minutes: 90
    env:
      SIGNED: ${{ github.event_name != 'pull_request' && secrets.MACOS_CERTIFICATE != '' }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install --editable . --requirement packaging/requirements.txt
      - name: Take the signing credentials
        if: env.SIGNED == 'true'
        env:
          CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          CERTIFICATE_PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
          APPLE_ID: ${{ secrets.APPLE_ID }}
          APPLE_TEAM_ID: ${{ secrets.APPLE_TEAM_ID }}
          APPLE_APP_PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
        run: |
          keychain=$RUNNER_TEMP/signing.keychain-db
          password=$(uuidgen)
          security create-keychain -p "$password" "$keychain"
          security set-keychain-settings "$keychain"
          security unlock-keychain -p "$password" "$keychain"
          security list-keychains -d user -s "$keychain" login.keychain-db
          base64 --decode <<<"$CERTIFICATE" >"$RUNNER_TEMP/signing.p12"
          security import "$RUNNER_TEMP/signing.p12" -k "$keychain" -P "$CERTIFICATE_PASSWORD" \
            -T /usr/bin/codesign
          rm "$RUNNER_TEMP/signing.p12"
          security set-key-partition-list -S apple-tool:,apple: -s -k "$password" "$keychain" >/dev/null
          echo "MACOS_SIGNING_IDENTITY=Developer ID Application" >>"$GITHUB_ENV"
          if [[ $APPLE_ID ]]; then
            xcrun notarytool store-credentials agent-island --apple-id "$APPLE_ID" \
              --team-id "$APPLE_TEAM_ID" --password "$APPLE_APP_PASSWORD"
            echo "MACOS_NOTARY_PROFILE=agent-island" >>"$GITHUB_ENV"
          fi
      - name: Build
        run: python packaging/make_app.py
      - name: Start it from the disk image
        run: |
          hdiutil attach -nobrowse -readonly -mountpoint "$RUNNER_TEMP/image" dist/*.dmg
          export ISLAND_COMMAND="$RUNNER_TEMP/image/Agent Island.app/Contents/MacOS/agent-island"
          python run.py test -m packages tests/packaging/test_installed.py
      - uses: actions/upload-artifact@v5
        with:
          name: macos
          path: dist/*.dmg
