// Plays by touch alone, on the smallest phone that the game is made for. It needs Chromium, which can fake fingers.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually, facts, goAshore, open, sails, serve, serveFiles, shoot } from "./harness.js";

const PHONE = { width: 375, height: 553, hasTouch: true, isMobile: true };
/** Long enough for a new screen to take presses. */
const SETTLING_MS = 1500, SETTLING_FRAMES = 8;
/** Where things are on that screen. */
const AT = {
    stick: [84, 453], ashore: [331, 429], load: [263, 429], dock: [331, 361],
    menu: [343, 122], map: [293, 122], chat: [343, 171], players: [293, 171],
    motor: [187, 350], closeDock: [310, 125], send: [70, 85], closePlayers: [70, 470],
    home: [110, 298], leaveCargo: [187, 340], settings: [187, 275], identity: [187, 276], export: [187, 322], import: [187, 368],
};

/** @param {import("puppeteer-core").Page} page */
async function fingers(page) {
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

test("a phone sails and lands by touch, and a page that was frozen plays on", async (context) => {
    const { server, link } = await serve();
    const page = await open(link, PHONE, context);
    const hand = await fingers(page);
    await hand.steer(0, 1);
    await sails(page, 8);
    await shoot(page, "phone-at-sea");
    await goAshore(page, () => hand.tap("ashore"));
    await hand.letGo();
    await shoot(page, "phone-on-foot");

    const [before, logged] = [await facts(page), server.output.length];
    await page.evaluate(() => {
        for (const end = Date.now() + 6000; Date.now() < end; );
    });
    await eventually("the server hears it again", () => /has fallen silent[^]*is back/.test(server.output.slice(logged)));
    await eventually("more checksums", async () => (await facts(page)).checksums > before.checksums + 6);
    assert.deepEqual([(await facts(page)).player, (await facts(page)).desyncs], [before.player, 0]);
});

test("a phone delivers, buys once by a double tap, chats, and goes home only when asked twice", async (context) => {
    // A voyage that is nearly over.
    const player = {
        name: "Ada", colour: 0, boat: { x: -300, y: 164, z: 0, facing: 0.8 }, hull: 100, ashore: null, health: 100,
        coins: 400, earned: 400, deliveries: 9, motor: 0, hold: 0, cargo: [{ to: [-1, 0], goods: 0, fee: 20, age_ticks: 0 }],
    };
    const world = JSON.stringify({ version: 1, terrain: 1, seed: 1, flotsam: [], player });
    const page = await open(await serveFiles(context), PHONE, context, `localStorage["boatgame.world"] ??= '${world}'`);
    const hand = await fingers(page);
    // By then the bots have left the dock, and push nobody out of its ring.
    await eventually("a clear dock", async () => (await facts(page)).checksums > 25);
    await eventually("the delivery", async () => {
        const { turn, distance, coins } = await facts(page);
        await hand.steer(Math.max(-1, Math.min(1, -2 * turn)), distance < 12 ? 0 : 0.6);
        return coins > 400;
    });
    await hand.letGo();
    await shoot(page, "phone-delivered");

    const { coins } = await facts(page);
    await hand.tap("dock", 2);
    await shoot(page, "phone-dock");
    await hand.tap("motor", 2);
    await hand.tap("closeDock");
    await hand.tap("load");
    await eventually("the cargo", async () => (await facts(page)).cargo === 1);
    assert.equal((await facts(page)).coins, coins - 80);

    const { messageBits } = await facts(page);
    await hand.tap("chat");
    await page.keyboard.sendCharacter("\u05e9\u05dc\u05d5\u05dd 12, \u0645\u0631\u062d\u0628\u0627");
    await sleep(SETTLING_MS);
    await shoot(page, "phone-typing");
    await hand.tap("send");
    await eventually("the line", async () => (await facts(page)).messageBits > messageBits + 8 * 20);
    await shoot(page, "phone-chat");
    for (const [screen, close] of /** @type {const} */ ([["map", "map"], ["players", "closePlayers"]])) {
        await hand.tap(screen);
        await shoot(page, `phone-${screen}`);
        await hand.tap(close);
    }

    await hand.tap("menu");
    await shoot(page, "phone-menu");
    await hand.tap("home", 2);
    assert.equal((await facts(page)).cargo, 1);
    // The button that stays is now under the finger. Two taps in one frame are one click, and leave it to be pressed.
    await hand.tap("home");
    await hand.tap("menu");
    await hand.tap("home");
    await shoot(page, "phone-home");
    await hand.tap("leaveCargo");
    await eventually("the way home", async () => {
        const { cargo, distance } = await facts(page);
        return cargo === 0 && distance > 20;
    });
});

test("a phone hands out its identity, and takes another", async (context) => {
    const { server, link } = await serve();
    const page = await open(link, PHONE, context);
    const hand = await fingers(page);
    const stored = (/** @type {string} */ name) => page.evaluate((name) => localStorage[name], `boatgame.${name}`);
    const [own, other] = [await stored("secret"), "AB".repeat(32)];
    /** @type {string[]} */
    const shown = [];
    page.on("dialog", (dialog) => shown.push(dialog.defaultValue()) && dialog.accept(` ${other}`));
    for (const place of /** @type {const} */ (["menu", "settings", "identity", "export", "import"])) {
        await hand.tap(place);
        await shoot(page, `phone-identity-${place}`);
    }
    await eventually("another player", () => /player 2 .* joined/.test(server.output));
    assert.deepEqual([shown, await stored("secret"), await stored("old-secrets")], [[own, ""], other.toLowerCase(), own]);
});
