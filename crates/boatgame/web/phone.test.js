// Plays by touch alone, on a small phone.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { PHONE, SETTLING_MS, fingers } from "./fingers.js";
import { eventually, facts, goAshore, open, sails, serve, serveFiles, shoot } from "./harness.js";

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
