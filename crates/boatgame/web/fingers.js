// The smallest phone that the game is made for, and fingers on it. It needs Chromium, which can fake them.

import { setTimeout as sleep } from "node:timers/promises";

export const PHONE = { width: 375, height: 553, hasTouch: true, isMobile: true };
/** Long enough for a new screen to take presses. */
export const SETTLING_MS = 1500, SETTLING_FRAMES = 8;
/** Where things are on that screen. */
const AT = {
    stick: [84, 453], use: [331, 497], crew: [263, 361], ashore: [331, 429], load: [263, 429], dock: [331, 361],
    menu: [343, 122], map: [293, 122], chat: [343, 171], players: [293, 171],
    motor: [187, 275], closeDock: [310, 66], send: [70, 85], closePlayers: [70, 470],
    race: [187, 486], firstCaptain: [187, 310], join: [64, 353],
    home: [110, 298], leaveCargo: [187, 340], settings: [187, 275], identity: [187, 276], export: [187, 322], import: [187, 368],
};

/** @param {import("puppeteer-core").Page} page */
export async function fingers(page) {
    const device = await page.createCDPSession();
    /** @type {(type: "touchStart" | "touchMove" | "touchEnd", touchPoints: { id: number, x: number, y: number }[]) => Promise<unknown>} */
    const send = (type, touchPoints) => device.send("Input.dispatchTouchEvent", { type, touchPoints });
    /** @type {{ id: number, x: number, y: number }[]} */
    let thumb = [];
    return {
        /** @type {(right: number, ahead: number) => Promise<void>} */
        async steer(right, ahead) {
            const [x, y] = AT.stick;
            if (!thumb.length) await send("touchStart", [{ id: 0, x, y }]);
            thumb = [{ id: 0, x: x + 52 * right, y: y - 52 * ahead }];
            await send("touchMove", thumb);
        },
        /** By half a radian. */
        async lookDown() {
            await send("touchStart", [{ id: 1, x: 220, y: 230 }]);
            await send("touchMove", [{ id: 1, x: 220, y: 313 }]);
            await send("touchEnd", [{ id: 1, x: 220, y: 313 }]);
            await sleep(SETTLING_MS);
        },
        async letGo() {
            await send("touchEnd", thumb);
            thumb = [];
        },
        /** @type {(place: keyof typeof AT, times?: number) => Promise<void>} */
        async tap(place, times = 1) {
            const finger = { id: 1, x: AT[place][0], y: AT[place][1] };
            // A finger does not wait for the page to answer.
            const answers = [];
            for (let count = 0; count < times; count++) {
                answers.push(send("touchStart", [...thumb, finger]));
                await sleep(40);
                answers.push(send("touchEnd", [finger]));
                await sleep(80);
            }
            await Promise.all(answers);
            for (let frame = 0; frame < SETTLING_FRAMES; frame++) await page.evaluate(() => new Promise(requestAnimationFrame));
            await sleep(SETTLING_MS);
        },
    };
}
