// Plays in a real browser by keys and gamepad, beside native bots, on loopback. `.ci/browser` runs it.

import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { DESKTOP, eventually, facts, goAshore, newFolder, open, run, sails, serve, serveFiles, shoot } from "./harness.js";

const SLOW_FRAME_MS = 200;

for (const [transport, script] of [["WebTransport", ""], ["PlainWebSocket", "delete globalThis.WebTransport"]]) {
    test(`a link joins by ${transport}, sails by keys beside bots, stays exact, lasts a reload and a restart, and gives up its seat`, async (context) => {
        const world = newFolder();
        const { server, invite, link } = await serve(undefined, "--world", world);
        const page = await open(link, DESKTOP, context, script);
        await page.keyboard.down("w");
        await sails(page, 20);
        const bots = run(["bots", invite, "--count", "4", "--json"]);
        await eventually("the bots", async () => (await facts(page)).boats === 5);
        await shoot(page, `${transport}-at-sea`);
        await goAshore(page, () => page.keyboard.press("e"));
        await page.keyboard.up("w");
        await eventually("ten checksums", async () => (await facts(page)).checksums >= 10);
        await shoot(page, `${transport}-on-foot`);
        const before = await facts(page);
        assert.deepEqual([before.transport, before.desyncs], [transport, 0]);

        await page.reload();
        await eventually("the same player", async () => (await facts(page)).isOnFoot);
        bots.child.kill();
        await once(bots.child, "close");
        assert.match(bots.output, /"connected":4,"desyncs":0/);
        server.child.kill();
        assert.equal(await eventually("the reason", async () => (await facts(page)).failure), "the server shut down");
        await shoot(page, `${transport}-ended`);

        await eventually("the server's end", () => server.child.exitCode === 0);
        const again = (await serve(invite.split("/")[0], "--world", world)).server;
        await eventually("the way back", async () => !(await facts(page)).failure && (await facts(page)).isOnFoot);
        await page.close();
        assert.equal((await eventually("a free seat", () => again.output.match(/is gone: (.*)/)))[1], "the player left");
    });
}

test("at 5 frames a second, steering and chat build no backlog", async (context) => {
    const { server, link } = await serve();
    // Each frame keeps the page's thread busy, as a slow graphics card does.
    const slowly = `{
        const request = requestAnimationFrame;
        globalThis.requestAnimationFrame = (draw) => request((time) => {
            const end = performance.now() + ${SLOW_FRAME_MS};
            draw(time);
            while (performance.now() < end);
        });
    }`;
    const page = await open(link, { width: 480, height: 270 }, context, slowly);
    const before = await facts(page);
    const trips = [];
    for (let line = 0; line < 10; line++) {
        await page.keyboard.press("w", { delay: 3 * SLOW_FRAME_MS });
        await page.keyboard.press("t");
        await sleep(3 * SLOW_FRAME_MS);
        await page.keyboard.type("ahoy");
        await page.keyboard.press("Enter");
        await sleep(3 * SLOW_FRAME_MS);
        trips.push((await facts(page)).roundTrip);
    }
    context.diagnostic(`round trips in ms: ${trips}`);
    const { transport, desyncs, messageBits } = await facts(page);
    assert.deepEqual([transport, desyncs], ["WebTransport", 0]);
    assert.ok(messageBits - before.messageBits > 5 * 8 * "ahoy".length, "the lines of chat never came back");
    // While a key comes in every frame, the browser itself holds datagrams for a few frames, on any transport.
    assert.ok(Math.max(...trips) < 8 * SLOW_FRAME_MS && !server.output.includes("slow link"), `${trips}\n${server.output}`);
    await sleep(30 * SLOW_FRAME_MS);
    const { roundTrip } = await facts(page);
    assert.ok(roundTrip < 2 * SLOW_FRAME_MS, `${roundTrip} ms after the last key`);
});

test("as static files it plays offline against bots, by gamepad, and keeps its world and settings", async (context) => {
    // It is no standard pad, and its third axis is a trigger at rest.
    const pad = "navigator.getGamepads = () => [null, { mapping: '', axes: [0, -1, -1, 0], buttons: [] }]";
    const page = await open(`${await serveFiles(context)}?seed=1`, DESKTOP, context, pad);
    await sails(page, 15);
    const { transport, boats, desyncs } = await facts(page);
    assert.ok(transport === "Memory" && boats > 5 && desyncs === 0);
    await shoot(page, "pad");

    await page.evaluate(() => (navigator.getGamepads = () => []));
    await goAshore(page, async () => {
        await page.keyboard.down("w");
        await page.keyboard.press("e");
    });
    await page.keyboard.up("w");
    await eventually("a saved world", () => page.evaluate(() => /"ashore":{/.test(localStorage["boatgame.world-1"])));
    const isKept = await page.evaluate(() => !document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "F3", cancelable: true })));
    assert.ok(isKept, "F3 would open the Find bar");
    await page.evaluateOnNewDocument("navigator.getGamepads = () => []");
    await page.waitForFunction(() => performance.now() > 15_000);
    const reloaded = page.waitForNavigation();
    await page.evaluate(() => document.querySelector("canvas")?.getContext("webgl2")?.getExtension("WEBGL_lose_context")?.loseContext());
    await reloaded;
    await eventually("the same world, after its graphics were lost", async () => (await facts(page)).isOnFoot);

    for (const key of /** @type {const} */ (["Escape", "ArrowDown", "Enter", "ArrowDown", "ArrowRight"])) {
        await page.keyboard.press(key);
        await sleep(2000);
    }
    await shoot(page, "settings");
    assert.match(await eventually("saved settings", () => page.evaluate(() => localStorage["boatgame.settings"])), /volume = 0.6[1-9]/);
});
