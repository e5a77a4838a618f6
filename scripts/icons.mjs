// Draws the PNG icons in assets/. Run it with the path of Chrome or Chromium after changing a drawing.
import { mkdirSync, readFileSync } from 'node:fs';
import { chromium } from 'playwright-core';

process.chdir(`${import.meta.dirname}/../assets`);

// The phases of the moon, told apart by shape as well as colour: macOS shows only the shape.
const CRESCENT = 'M7.2 1.9a6.2 6.2 0 1 0 6.9 6.9A5 5 0 0 1 7.2 1.9z';
const TRAY = {
  idle: ['#9a9bb0', `<path d="${CRESCENT}" fill="none"/>`],
  working: ['#8f89f5', `<path d="${CRESCENT}"/><circle cx="12.2" cy="3.8" r=".8"/>`],
  waiting: ['#58a6c4', '<circle cx="8" cy="8" r="6.2" fill="none"/><path d="M8 1.8a6.2 6.2 0 0 0 0 12.4z"/>'],
  'needs-you': [
    '#e9ac3c',
    '<path stroke="none" fill-rule="evenodd" d="M8 1a7 7 0 1 0 0 14A7 7 0 0 0 8 1zM7 4h2v5H7zm0 6.2h2v2H7z"/>',
  ],
};
const traySvg = (colour, shapes) =>
  `<svg viewBox="0 0 16 16" fill="${colour}" stroke="${colour}" stroke-width="1.4" stroke-linejoin="round">${shapes}</svg>`;

const browser = await chromium.launch({ executablePath: process.argv[2] });
const page = await browser.newPage();
async function draw(path, size, svg) {
  await page.setViewportSize({ width: size, height: size });
  await page.setContent(`<body style="margin:0;display:grid">${svg}</body>`);
  await page.screenshot({ path, omitBackground: true });
}

mkdirSync('tray', { recursive: true });
await draw('icon.png', 512, readFileSync('icon.svg', 'utf8'));
// The window's own, which is decoded at every launch.
await draw('icon-small.png', 128, readFileSync('icon.svg', 'utf8'));
for (const [state, [colour, shapes]] of Object.entries(TRAY)) {
  await draw(`tray/${state}.png`, 32, traySvg(colour, shapes));
  await draw(`tray/${state}Template.png`, 16, traySvg('#000', shapes));
  await draw(`tray/${state}Template@2x.png`, 32, traySvg('#000', shapes));
}
await browser.close();
