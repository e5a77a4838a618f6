appId: app.nightjar.desktop
copyright: Copyright © 2027 Nightjar contributors
icon: assets/icon.png
artifactName: ${name}-${version}-${os}-${arch}.${ext}
directories:
  output: release
  buildResources: packaging
publish: null
npmRebuild: false
electronLanguages: [en-US, en]

files:
  - dist/{main,renderer}/**
  - dist/{executor,preload}.cjs
  - assets/icon*.png
  - assets/tray/**
  # Optional add-ons of dockerode's SSH client. npm compiles them for the builder's Node, which is not Electron's.
  - "!**/node_modules/{cpu-features,nan,buildcheck}/**"
  - "!**/node_modules/ssh2/lib/protocol/crypto/build/**"
# A backend mounts and runs these, and cannot read inside the archive.
asarUnpack:
  - dist/executor.cjs
  - node_modules/@vscode/ripgrep-*/bin/*
extraResources:
  - LICENSE
  - { from: dist/THIRD-PARTY-NOTICES.txt, to: THIRD-PARTY-NOTICES.txt }

electronFuses:
  # The executor and the CLI run on the app's own Node.
  runAsNode: true
  # The same fuse governs NODE_EXTRA_CA_CERTS, which a private certificate authority needs.
  enableNodeOptionsEnvironmentVariable: true
  # Playwright's Electron driver needs this one, so the package's test attaches to the window instead.
  enableNodeCliInspectArguments: false
  onlyLoadAppFromAsar: true
  enableEmbeddedAsarIntegrityValidation: true
  grantFileProtocolExtraPrivileges: false
  # Flipping a fuse breaks Electron's signature, and Apple silicon runs nothing unsigned.
  resetAdHocDarwinSignature: true

mac:
  target: dmg
  category: public.app-category.developer-tools
  extraResources: &launcher
    - { from: packaging/bin/nightjar, to: bin/nightjar }

linux:
  target: tar.gz
  # `nightjar` is the CLI.
  executableName: nightjar-desktop
  extraResources: *launcher
afterAllArtifactBuild: ./packaging/deb.mjs

win:
  target: nsis
  extraResources:
    - { from: packaging/bin/nightjar.cmd, to: bin/nightjar.cmd }
