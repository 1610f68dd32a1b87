//! The commands of an operator, and of admins in the chat.

use wakeline::{PlayerId, Referee, plain_text};

use crate::{Archive, Controls, Purse, TICK_RATE, Token, crew, harbour, talk};

const HELP: [&str; 4] = [
    "status, list, save",
    "say TEXT",
    "kick PLAYER [REASON], ban PLAYER [REASON]; a player is a number from `list`, or a name of one word",
    "bans, unban NUMBER",
];

/// Carries out one line, and gives the lines of the answer.
pub fn obey(world: &mut Referee<Controls>, archive: &Archive, line: &str) -> Vec<String> {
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
            let lines = archive
                .bans()
                .into_iter()
                .map(|(token, name)| format!("{} {name:?}", ban_number(token)));
            return or_none(lines, "Nobody is banned.");
        }
        "status" => Ok(status(world, archive)),
        "save" => save(archive),
        "say" if rest.is_empty() => Err("say what?".into()),
        "say" => {
            talk::announce(world, rest);
            Ok("Said.".into())
        }
        "kick" => put_out(world, rest, None),
        "ban" => put_out(world, rest, Some(archive)),
        "unban" => unban(archive, rest),
        _ => Err(format!("there is no command {command:?}; try `help`")),
    };
    vec![answer.unwrap_or_else(|problem| format!("Not done: {problem}"))]
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(' ').map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

fn or_none(lines: impl Iterator<Item = String>, none: &str) -> Vec<String> {
    Some(Vec::from_iter(lines))
        .filter(|lines| !lines.is_empty())
        .unwrap_or_else(|| vec![none.into()])
}

fn status(world: &Referee<Controls>, archive: &Archive) -> String {
    let saving = match (archive.warning(), archive.last_saved()) {
        (Some(warning), _) => warning,
        (None, Some(_)) => "The world is saved every second.".into(),
        (None, None) => "The world is not saved.".into(),
    };
    let (players, seed, minutes) =
        (world.players().len(), world.seed(), world.tick() / TICK_RATE / 60);
    format!("{players} playing, with seed {seed}, after {minutes} minutes. {saving}")
}

fn describe(world: &Referee<Controls>, player: PlayerId) -> String {
    let purse =
        world.actor_of(player).and_then(|actor| world.get::<Purse>(crew::own_boat(world, actor)?));
    let doing = purse.map_or("spectating".into(), |it| {
        format!("{} coins, {} deliveries", it.coins, it.deliveries)
    });
    let mark = |is_so, word| if is_so { word } else { "" };
    let (admin, away) =
        (mark(world.is_admin(player), ", admin"), mark(world.is_away(player), ", away"));
    format!("{player} {:?}: {doing}{admin}{away}", harbour::name_of(world, player))
}

fn save(archive: &Archive) -> Result<String, String> {
    archive.last_saved().ok_or("this server has no world folder")?;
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

fn put_out(
    world: &mut Referee<Controls>,
    words: &str,
    bans_in: Option<&Archive>,
) -> Result<String, String> {
    let (who, reason) = first_word(words);
    let player = find(world, who)?;
    let token = world.key(player).map(Token::of);
    if token.is_none() && world.is_admin(player) {
        return Err("that is the host".into());
    }
    let name = harbour::name_of(world, player);
    if let Some(archive) = bans_in {
        if world.is_admin(player) {
            return Err("no ban keeps out an admin; change the admin key".into());
        }
        let mut bans = archive.bans();
        bans.insert(token.ok_or("that player has no secret to be known by")?, name.clone());
        archive.set_bans(bans)?;
    }
    let (done, colon) = (
        if bans_in.is_some() { "banned" } else { "kicked" },
        if reason.is_empty() { "" } else { ": " },
    );
    world.kick(player, &format!("you were {done}{colon}{reason}"));
    let caveat = match bans_in {
        Some(archive) if archive.last_saved().is_none() => {
            " until the server stops, as it has no world folder"
        }
        Some(archive) if archive.warning().is_some() => ", but that cannot be saved yet",
        _ => "",
    };
    Ok(format!("{name:?} was {done}{caveat}."))
}

/// It stays the same as other bans come and go.
fn ban_number(Token([a, b, c, d, e, ..]): Token) -> u64 {
    u64::from_be_bytes([0, 0, 0, a, b, c, d, e])
}

fn unban(archive: &Archive, number: &str) -> Result<String, String> {
    let mut bans = archive.bans();
    let ban = bans.extract_if(.., |token, _| number.parse() == Ok(ban_number(*token))).next();
    let (_, name) =
        ban.ok_or_else(|| format!("there is no ban {number:?}; `bans` gives their numbers"))?;
    archive.set_bans(bans)?;
    Ok(format!("{name:?} may join again."))
}
