// electron-builder calls this last. It makes the deb from the unpacked Linux app and the files in deb/, with the
// system's dpkg-deb. electron-builder's own deb needs a downloaded Ruby and fpm, and a home page.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Platform } from 'electron-builder';

const DEPENDS = [
  'bubblewrap',
  'git',
  // Ubuntu has two providers of the old name, and Electron cannot run on the other.
  'libasound2t64 | libasound2',
  'libc6',
  'libgbm1',
  'libgtk-3-0',
  'libnotify4',
  'libnss3',
  'libsecret-1-0',
  'xdg-utils',
];

const inProject = (path) => join(import.meta.dirname, '..', path);
const outputOf = (command, ...args) => execFileSync(command, args, { encoding: 'utf8' }).trim();

function controlFile({ name, version, author, description, homepage }, architecture, root) {
  const fields = {
    Package: name,
    // dpkg sorts 1.0.0~beta before 1.0.0, and 1.0.0-beta after it.
    Version: version.replace('-', '~'),
    Architecture: architecture,
    Maintainer: author,
    'Installed-Size': Number.parseInt(outputOf('du', '-sk', '--apparent-size', root), 10),
    Depends: DEPENDS.join(', '),
    Section: 'devel',
    Priority: 'optional',
    ...(homepage && { Homepage: homepage }),
    Description: `${description}
 Nightjar keeps a coding agent at work on a goal, in a sandbox, until checks
 and an independent judge find it done. This is the app and its command line.`,
  };
  return Object.entries(fields)
    .map(([field, value]) => `${field}: ${value}\n`)
    .join('');
}

export default function makeDeb({ outDir, platformToTargets, configuration }) {
  if (!platformToTargets.has(Platform.LINUX)) return [];
  if (!existsSync('/etc/debian_version')) {
    console.log('No deb was made: that needs Debian, Ubuntu or one of their kind.');
    return [];
  }
  const manifest = { ...JSON.parse(readFileSync(inProject('package.json'), 'utf8')), ...configuration.extraMetadata };
  const architecture = outputOf('dpkg', '--print-architecture');
  const app = join(outDir, process.arch === 'x64' ? 'linux-unpacked' : `linux-${process.arch}-unpacked`);
  const root = mkdtempSync(join(outDir, 'deb-'));
  const put = (from, to) => cpSync(from, join(root, to), { recursive: true });
  try {
    put(inProject('packaging/deb'), '.');
    put(app, 'opt/Nightjar');
    put(inProject('assets/icon.png'), 'usr/share/icons/hicolor/512x512/apps/nightjar-desktop.png');
    put(inProject('assets/icon.svg'), 'usr/share/icons/hicolor/scalable/apps/nightjar-desktop.svg');
    put(inProject('LICENSE'), 'usr/share/doc/nightjar/copyright');
    writeFileSync(
      join(root, 'usr/share/doc/nightjar/changelog.gz'),
      gzipSync(readFileSync(inProject('CHANGELOG.md')), { level: 9 }),
    );
    writeFileSync(join(root, 'DEBIAN/control'), controlFile(manifest, architecture, root));
    // The builder's umask must not decide who can run the app, or change it.
    outputOf('chmod', '-R', 'u=rwX,go=rX,a-s', root);
    const deb = join(outDir, `nightjar-${manifest.version}-linux-${architecture}.deb`);
    const compression = configuration.compression === 'store' ? 'none' : 'xz';
    console.log(outputOf('dpkg-deb', '--root-owner-group', `-Z${compression}`, '--build', root, deb));
    return [deb];
  } finally {
    rmSync(root, { recursive: true });
  }
}
