//! Plays with no window: an autopilot steers, and a text map shows it.

use std::{
    io::{self, IsTerminal, Write},
    time::Duration,
};

use anyhow::Result;
use boatgame_rules::{Autopilot, Boat, Chart, Controls, Tag, spawn_point};
use wakeline::{ClientStats, Point, View};
use wakeline_net::{Error, Game};

use super::{outlet, stop::Stop};
use crate::{
    RECONNECTING,
    comeback::{Comeback, Progress, WAITING},
    link_news::link_news,
    meter::{Meter, Rates},
    summary::Summary,
};

const COLUMNS: usize = 72;
const ROWS: usize = 15;
/// Metres to a character, which is about twice as tall as it is wide.
const SCALE: [f32; 2] = [6.0, 12.0];
const LEGEND: &str = "@ you   P player   b bot   m moored boat   # land   = dock";
/// How many frames pass between maps on a terminal, and how many status lines in a pipe.
const FRAMES_PER_MAP: usize = 15;
const LINES_PER_MAP: u32 = 30;

/// How long to wait for a server that has gone. A script that waits for this program must hear of that in the end.
const PATIENCE: Duration = Duration::from_secs(30);

type Join<'a> = &'a dyn Fn() -> Result<Game<Controls>>;

/// With `join` it comes back after the server restarts.
pub fn run(mut game: Game<Controls>, join: Option<Join>, stop: &Stop) -> Result<()> {
    loop {
        let Err(error) = play(game, stop) else { return Ok(()) };
        let comeback =
            error.downcast_ref::<Error>().and_then(|error| Comeback::after(error, PATIENCE));
        let Some((mut comeback, join)) = comeback.zip(join) else { return Err(error) };
        writeln!(outlet::stdout(), "The game has stopped, because {error}. {WAITING}")?;
        let mut progress = stop.frames().map(|()| comeback.poll(join));
        game = match progress.find(|it| !matches!(it, Progress::Waiting)) {
            Some(Progress::Back(game)) => *game,
            Some(Progress::Refused(refusal)) => return Err(refusal),
            _ => return Err(error),
        };
        writeln!(outlet::stdout(), "The server is back.")?;
    }
}

fn play(mut game: Game<Controls>, stop: &Stop) -> Result<()> {
    let first = game.client().stats();
    let mut summary = Summary::new(first);
    let mut pilot = Autopilot::new(std::process::id().into());
    let mut meter = Meter::new(first);
    let mut out = outlet::stdout();
    let mut lines = 0_u32;
    let mut is_drawn = false;
    let redraws =
        io::stdout().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb");
    for (frame, ()) in stop.frames().enumerate() {
        summary.update(game.client());
        let controls = pilot.play(game.client_mut());
        let stats = game.client().stats();
        let is_reconnecting = game.client().is_reconnecting();
        let news = link_news(game.client().link());
        let view = game.frame(controls)?;
        let is_new_second = meter.update(stats);
        let status = |view| {
            if is_reconnecting { RECONNECTING.into() } else { status(view, &stats, meter.rates) }
        };
        if redraws && frame % FRAMES_PER_MAP == 0 {
            if is_drawn {
                write!(out, "\x1b[{}F\x1b[J", ROWS + 3)?;
            }
            is_drawn = true;
            writeln!(out, "{}\n{}\n{}", map(&view), status(&view), news.unwrap_or_default())?;
        } else if !redraws && is_new_second {
            if lines.is_multiple_of(LINES_PER_MAP) {
                writeln!(out, "{}", map(&view))?;
            }
            lines = lines.wrapping_add(1);
            writeln!(out, "{}", status(&view))?;
            if let Some(news) = news {
                writeln!(out, "{news}")?;
            }
        }
    }
    Ok(writeln!(out, "{summary}")?)
}

/// Short enough not to wrap in 80 columns, which would throw the redrawing off.
fn status(view: &View, stats: &ClientStats, rates: Rates) -> String {
    format!(
        "{} boats | {:.0} B/s down, {:.0} up | {} ms | {} checksums verified",
        view.iter::<Boat>().count(),
        rates.bytes_down,
        rates.bytes_up,
        stats.round_trip.as_millis(),
        stats.checksums_verified,
    )
}

/// The waters around the player, north up, with a legend as its last line.
fn map(view: &View) -> String {
    let position = |actor| Some(view.locate(actor)?.at.flat());
    let chart = Chart::of(view, view.seed());
    let centre =
        view.me().and_then(position).unwrap_or_else(|| spawn_point(chart.terrain(), Point::ORIGIN));
    let middle = [(COLUMNS / 2) as f32, (ROWS / 2) as f32];
    let mut cells: [[char; COLUMNS]; ROWS] = std::array::from_fn(|row| {
        std::array::from_fn(|column| {
            let offset =
                [(column as f32 - middle[0]) * SCALE[0], (middle[1] - row as f32) * SCALE[1]];
            if chart.is_navigable(centre + offset) { '.' } else { '#' }
        })
    });
    let mut mark = |[x, y]: [f32; 2], symbol| {
        let column = (middle[0] + x / SCALE[0]).round();
        let row = (middle[1] - y / SCALE[1]).round();
        if (0.0..COLUMNS as f32).contains(&column) && (0.0..ROWS as f32).contains(&row) {
            cells[row as usize][column as usize] = symbol;
        }
    };
    for island in chart.terrain().islands_near(centre, COLUMNS as f32 * SCALE[0]) {
        mark(island.centre() + island.dock().root - centre, '=');
    }
    for (tag, symbol) in
        [(Tag::MOORED, 'm'), (Tag::BOT, 'b'), (Tag::PLAYER, 'P'), (Tag::LOCAL, '@')]
    {
        for at in view.with_all(tag).filter_map(position) {
            mark(at - centre, symbol);
        }
    }
    cells.iter().flat_map(|row| row.iter().copied().chain(['\n'])).chain(LEGEND.chars()).collect()
}
