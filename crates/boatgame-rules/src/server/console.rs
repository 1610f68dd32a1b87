//! Carries out the text commands of an operator, and of admins in the chat: status, saving, kicks and bans.

use wakeline::{PlayerId, Referee, plain_text};

use crate::{
    actors::{TICK_RATE, boarding::own_boat, captain::Purse, controls::Controls},
    server::{
        notices,
        saves::{archive::Archive, records::Token},
        spawn,
    },
};

const HELP: [&str; 4] = [
    "status, list, save",
    "say TEXT",
    "kick PLAYER [REASON], ban PLAYER [REASON]; a player is a number from `list`, or a name of one word",
    "bans, unban NUMBER",
];

/// Carries out one line, and gives the lines of the answer.
pub fn run_command(world: &mut Referee<Controls>, line: &str) -> Vec<String> {
    let line = plain_text(&line.replace('\t', " "), 1024);
    let (command, rest) = first_word(line.trim_start_matches('/'));
    let answer = match &*command.to_lowercase() {
        "" => return Vec::new(),
        "help" => return HELP.map(String::from).into(),
        "list" => {
            return or_none(
                world.players().map(|player| describe(world, player)),
                "Nobody is playing.",
            );
        }
        "bans" => {
            let lines = world
                .resource::<Archive>()
                .bans()
                .iter()
                .map(|(&token, name)| format!("{} {name:?}", ban_number(token)));
            return or_none(lines, "Nobody is banned.");
        }
        "status" => Ok(status(world)),
        "save" => save(world.resource_mut()),
        "say" if rest.is_empty() => Err("say what?".into()),
        "say" => {
            notices::announce(world, rest);
            Ok("Said.".into())
        }
        "kick" => expel(world, rest, Penalty::Kick),
        "ban" => expel(world, rest, Penalty::Ban),
        "unban" => unban(world.resource_mut(), rest),
        _ => Err(format!("there is no command {command:?}; try `help`")),
    };
    vec![answer.unwrap_or_else(|problem| format!("Not done: {problem}"))]
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(' ').map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

fn or_none(lines: impl Iterator<Item = String>, none: &str) -> Vec<String> {
    let lines = Vec::from_iter(lines);
    if lines.is_empty() { vec![none.into()] } else { lines }
}

fn status(world: &Referee<Controls>) -> String {
    let archive = world.resource::<Archive>();
    let saving = match (archive.warning(), archive.is_saved()) {
        (Some(warning), _) => warning,
        (None, true) => "The world is saved every second.".into(),
        (None, false) => "The world is not saved.".into(),
    };
    let players = world.players().len();
    let seed = world.seed();
    let minutes = world.tick() / TICK_RATE / 60;
    format!("{players} playing, with seed {seed}, after {minutes} minutes. {saving}")
}

fn describe(world: &Referee<Controls>, player: PlayerId) -> String {
    let purse =
        world.actor_of(player).and_then(|actor| world.get::<Purse>(own_boat(world, actor)?));
    let doing = purse.map_or("spectating".into(), |it| {
        format!("{} coins, {} deliveries", it.coins, it.deliveries)
    });
    let mark = |is_so, word| if is_so { word } else { "" };
    let admin = mark(world.is_admin(player), ", admin");
    let away = mark(world.is_away(player), ", away");
    format!("{player} {:?}: {doing}{admin}{away}", spawn::name_of(world, player))
}

fn save(archive: &mut Archive) -> Result<String, String> {
    if !archive.is_saved() {
        return Err("this server has no world folder".into());
    }
    archive.ask_for_batch();
    archive.warning().map_or(Ok("Saving.".into()), Err)
}

/// A number is never taken as a name, or a player could pass for another.
fn find(world: &Referee<Controls>, who: &str) -> Result<PlayerId, String> {
    let is_number = who.bytes().all(|byte| byte.is_ascii_digit());
    let word = |player: PlayerId| {
        if is_number { player.to_string() } else { world.name(player).to_lowercase() }
    };
    match Vec::from_iter(world.players().filter(|&player| word(player) == who.to_lowercase()))[..] {
        [player] => Ok(player),
        [] => Err(format!("there is no player {who:?}; `list` gives their numbers")),
        _ => Err(format!("several players are called {who:?}; `list` gives their numbers")),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Penalty {
    Kick,
    Ban,
}

fn expel(world: &mut Referee<Controls>, words: &str, penalty: Penalty) -> Result<String, String> {
    let (who, reason) = first_word(words);
    let player = find(world, who)?;
    let token = world.key(player).map(Token::of);
    if token.is_none() && world.is_admin(player) {
        return Err("that is the host".into());
    }
    let name = spawn::name_of(world, player);
    let mut caveat = "";
    if penalty == Penalty::Ban {
        if world.is_admin(player) {
            return Err("no ban keeps out an admin; change the admin key".into());
        }
        let archive = world.resource_mut::<Archive>();
        let mut bans = archive.bans().clone();
        bans.insert(token.ok_or("that player has no secret to be known by")?, name.clone());
        archive.set_bans(bans)?;
        if !archive.is_saved() {
            caveat = " until the server stops, as it has no world folder";
        } else if archive.warning().is_some() {
            caveat = ", but that cannot be saved yet";
        }
    }
    let done = if penalty == Penalty::Ban { "banned" } else { "kicked" };
    let colon = if reason.is_empty() { "" } else { ": " };
    world.kick(player, &format!("you were {done}{colon}{reason}"));
    Ok(format!("{name:?} was {done}{caveat}."))
}

/// It stays the same as other bans come and go.
fn ban_number(Token([a, b, c, d, e, ..]): Token) -> u64 {
    u64::from_be_bytes([0, 0, 0, a, b, c, d, e])
}

fn unban(archive: &mut Archive, number: &str) -> Result<String, String> {
    let mut bans = archive.bans().clone();
    let ban = bans.extract_if(.., |token, _| number.parse() == Ok(ban_number(*token))).next();
    let (_, name) =
        ban.ok_or_else(|| format!("there is no ban {number:?}; `bans` gives their numbers"))?;
    archive.set_bans(bans)?;
    Ok(format!("{name:?} may join again."))
}
