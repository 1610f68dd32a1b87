// Plays a crew, a race and a treasure hunt by touch alone.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { PHONE, fingers } from "./fingers.js";
import { eventually, facts, open, serve, serveFiles, shoot } from "./harness.js";

/**
 * A script that stores an offline world with seed 1, in which the player is at Hazel Bay's dock.
 * @param {object} changes To the player's record.
 */
function storedWorld(changes) {
    const player = {
        name: "Ada", colour: 0, boat: { x: -60, y: -197, z: 0, facing: 2.4 }, hull: 100, ashore: null, health: 100,
        coins: 0, earned: 0, deliveries: 1, motor: 0, hold: 0, cargo: [], ...changes,
    };
    return `localStorage["boatgame.world"] ??= '${JSON.stringify({ version: 2, terrain: 2, seed: 1, flotsam: [], player })}'`;
}

test("one phone invites another, which comes aboard with one tap and walks to the gun", async (context) => {
    const { link } = await serve("127.0.0.1:0", "--bots", "0");
    const [captain, mate] = [await open(link, PHONE, context), await open(link, PHONE, context)];
    const [helm, hand] = [await fingers(captain), await fingers(mate)];
    await helm.tap("crew");
    await shoot(captain, "phone-crew");
    await helm.tap("firstCaptain");
    await shoot(mate, "phone-invited");
    await hand.tap("join");
    await eventually("a hand aboard", async () => (await facts(captain)).hands === 1);
    await hand.steer(0, 1);
    await sleep(2500);
    await hand.letGo();
    await hand.tap("use");
    await shoot(mate, "phone-on-deck");
    assert.deepEqual([(await facts(mate)).hands, (await facts(mate)).desyncs], [1, 0]);
});

test("a phone races round an island, and its time is saved", async (context) => {
    const page = await open(await serveFiles(context), PHONE, context, storedWorld({}));
    const hand = await fingers(page);
    await hand.tap("dock");
    await shoot(page, "phone-race-offer");
    await hand.tap("race");
    await eventually("the countdown", async () => (await facts(page)).isRacing);
    await shoot(page, "phone-countdown");
    for (const half of ["first", "second"]) {
        const end = Date.now() + 40_000;
        await eventually(`the ${half} half`, async () => {
            const { turn, isRacing } = await facts(page);
            await hand.steer(Math.max(-1, Math.min(1, -1.2 * turn)), Math.abs(turn) > 0.8 ? 0.4 : 1);
            return half === "first" ? Date.now() > end : !isRacing;
        });
        await shoot(page, `phone-race-${half}`);
    }
    const times = () => JSON.parse(localStorage["boatgame.world"]).player.log.best_times.length;
    await eventually("the time", () => page.evaluate(times));
});

test("a phone digs up a chest, and has it still after a reload", async (context) => {
    const map = { spot: { x: -78, y: -164, z: 0.93, facing: 0 }, area: [-100, -200], home: [-1, -2], worth: 90 };
    const log = { map, maps: 1, treasures: 0, races: 0, has_crewed: false, best_times: [] };
    const ashore = { x: map.spot.x - 2.5, y: map.spot.y, z: map.spot.z + 1, facing: 0 };
    const page = await open(await serveFiles(context), PHONE, context, storedWorld({ log, ashore }));
    const hand = await fingers(page);
    await hand.tap("map");
    await shoot(page, "phone-treasure-chart");
    await hand.tap("map");
    await hand.lookDown();
    await shoot(page, "phone-cross");
    await eventually("the chest", async () => {
        await hand.tap("use", 3);
        return !(await facts(page)).hasMap;
    });
    await shoot(page, "phone-chest");
    await page.reload();
    await eventually("the game again", async () => (await facts(page)).checksums > 2);
    assert.equal(await page.evaluate(() => JSON.parse(localStorage["boatgame.world"]).player.carried.load), "chest");
});
