import type { Menu } from 'electron';
import type { Desk } from './desk.ts';

/** Notes what the app gives to its tray, which a panel would not tell. */
export async function watchTray(d: Desk) {
  const tray = await d.app.evaluateHandle(({ Tray }) => {
    const drawn: { menu?: Menu | null; tip?: string } = {};
    const { setContextMenu } = Tray.prototype;
    Tray.prototype.setToolTip = (tip) => {
      drawn.tip = tip;
    };
    Tray.prototype.setContextMenu = function (menu) {
      drawn.menu = menu;
      setContextMenu.call(this, menu);
    };
    return drawn;
  });
  return {
    tip: () => tray.evaluate(({ tip }) => tip),
    labels: () => tray.evaluate(({ menu }) => menu?.items.map(({ label }) => label.trim())),
    click: (label: string) =>
      tray.evaluate(({ menu }, label) => void menu?.items.find((item) => item.label.trim() === label)?.click(), label),
  };
}
