//! What an image costs, by its dimensions.

use super::Resolution;
use super::payload::Payload;
use crate::model::{Family, Model, Tier};
use crate::size::Size;

/// Width and height in pixels, each at least 1.
type Shape = (f64, f64);

pub(super) fn dimensions(file: &Payload<'_>) -> Option<Shape> {
    let size = imagesize::reader_size(file.reader()).ok().filter(|size| size.width > 0 && size.height > 0)?;
    Some((size.width as f64, size.height as f64))
}

/// An image of unknown shape gets the most that any image can cost.
pub(super) fn size(shape: Option<Shape>, model: &Model, resolution: Resolution) -> Size {
    let exact = |rule: Rule| Size::exact(rule.cost(shape));
    let between = |usual: Rule, dearest: Rule| {
        let (tokens, at_most) = (usual.cost(shape), dearest.cost(shape));
        let at_most = at_most.max(tokens);
        Size::between(if shape.is_some() { tokens } else { at_most }, at_most)
    };
    let patches = |side, edge, most| Rule::Patches { side, edge, most };
    match model.family {
        Family::OpenAi => exact(openai(model, resolution)),
        Family::Claude if model.is_since(4, 7) => exact(patches(28.0, 2576.0, 4784)) + CLAUDE_MARKERS,
        Family::Claude => exact(patches(28.0, 1568.0, 1568)) + CLAUDE_MARKERS,
        Family::Gemini if model.is_since(3, 0) => {
            exact(Rule::Grid(gemini_budget(resolution).unwrap_or(1120)))
        }
        Family::Gemini if resolution == Resolution::Low => between(Rule::Flat(66), Rule::Flat(258)),
        Family::Gemini if resolution == Resolution::Medium => exact(Rule::Flat(258)),
        // Recorded calls show no crops, but the documentation says that larger images are tiled.
        Family::Gemini if model.is_since(2, 5) => between(Rule::Flat(258), Rule::Crops),
        Family::Gemini => exact(Rule::Crops),
        // The host chooses how far an open model's images are scaled, so none of these is exact.
        Family::Gemma => between(Rule::Flat(260), Rule::Flat(1130)),
        Family::Llama if model.is_since(4, 0) => between(Rule::LlamaTiles, Rule::Flat(2900)),
        Family::Llama => between(Rule::Flat(1601), Rule::Flat(6404)),
        Family::Mistral => {
            between(patches(28.0, 1540.0, 3025), patches(16.0, 1024.0, 4096)) + Size::between(12, 70)
        }
        Family::Qwen | Family::Glm | Family::Kimi => {
            let side = if model.family == Family::Qwen && model.is_since(3, 0) { 32.0 } else { 28.0 };
            between(patches(side, ANY_EDGE, 16_384), patches(28.0, ANY_EDGE, 16_384)) + Size::between(2, 100)
        }
        _ => between(patches(28.0, 1568.0, 1568), patches(28.0, 2576.0, 4784)) + Size::between(4, 2000),
    }
}

/// One more when text follows the image.
const CLAUDE_MARKERS: Size = Size::between(3, 4);
const ANY_EDGE: f64 = 65_535.0;

fn openai(model: &Model, resolution: Resolution) -> Rule {
    use Resolution::{Auto, High, Low, Medium};

    let tiles = |base, tile| match resolution {
        Low => Rule::Flat(base),
        _ => Rule::Tiles { base, tile },
    };
    let patches = |edge, most, factor| Rule::WeightedPatches { edge, most, factor };
    match (model.version, model.tier, resolution) {
        (Some((4, _)), Tier::Mini, _) if model.o_series => patches(ANY_EDGE, 1536, 1.72),
        _ if model.o_series => tiles(75, 150),
        (Some((4, 0)), Tier::Mini, _) => tiles(2833, 5667),
        (Some((4, _)), Tier::Mini, _) => patches(2048.0, 6144, 1.62),
        (Some((4, _)), Tier::Nano, _) => patches(ANY_EDGE, 1536, 2.46),
        (Some((..=4, _)), ..) => tiles(85, 170),
        (Some((5, ..=1)), Tier::Mini, _) => patches(ANY_EDGE, 1536, 1.2),
        (Some((5, ..=1)), Tier::Nano, _) => patches(ANY_EDGE, 1536, 1.5),
        (Some((5, ..=1)), ..) => tiles(70, 140),
        // On 5.4, low detail can cost more than high.
        (Some((5, ..=3)), ..) | (Some((5, 4)), _, Low) => patches(2048.0, 6144, 1.2),
        (.., Low) => patches(512.0, 256, 1.2),
        (Some((5, 4)), _, Auto | Medium) | (Some((5, _)), _, High) => patches(2048.0, 2500, 1.2),
        (.., High) => patches(ANY_EDGE, 2500, 1.2),
        (Some((5, ..=5)), ..) => patches(6000.0, 10_000, 1.2),
        _ => patches(ANY_EDGE, 30_000, 1.2),
    }
}

/// The tokens that Gemini 3 allows an image or a page, if a resolution was asked for.
pub(super) fn gemini_budget(resolution: Resolution) -> Option<u64> {
    match resolution {
        Resolution::Auto => None,
        Resolution::Low => Some(280),
        Resolution::Medium => Some(560),
        Resolution::High => Some(1120),
        Resolution::Highest => Some(2240),
    }
}

#[derive(Clone, Copy)]
enum Rule {
    Flat(u64),
    /// Tiles of 512 pixels, once the image fits in 2048 and its short side in 768.
    Tiles {
        base: u64,
        tile: u64,
    },
    /// Patches of 32 pixels, shrunk to `edge` and then to `most`, times a factor, and one token more.
    WeightedPatches {
        edge: f64,
        most: u64,
        factor: f64,
    },
    /// A token for each square of `side` pixels, at the largest scale within `edge` and `most`.
    Patches {
        side: f64,
        edge: f64,
        most: u64,
    },
    /// The largest grid of the image's proportions within a budget.
    Grid(u64),
    /// The whole image and, past 384 pixels, crops of two thirds of its short side: 258 each.
    Crops,
    /// Up to 16 tiles of 336 pixels and, with more than one, the whole image: 145 each.
    LlamaTiles,
}

impl Rule {
    fn cost(self, shape: Option<Shape>) -> u64 {
        match self {
            Self::Flat(tokens) => tokens,
            Self::Tiles { base, tile } => {
                let shape = shape.unwrap_or((2048.0, 768.0));
                let scale = (2048.0 / shape.0.max(shape.1)).min(768.0 / shape.0.min(shape.1));
                base + tile * squares(shrunk(shape, scale), 512.0)
            }
            Self::WeightedPatches { edge, most, factor } => {
                let shape = shape.map(|shape| shrunk(shape, edge / shape.0.max(shape.1)));
                let patches = shape.map_or(most, |shape| openai_patches(shape, most));
                (patches as f64 * factor).ceil() as u64 + 1
            }
            Self::Patches { side, edge, most } => shape.map_or(most, |shape| {
                let long = shape.0.max(shape.1);
                let at = |edge: u32| squares(shrunk(shape, f64::from(edge) / long), side);
                let (mut fits, mut too_long) = (1, long.min(edge) as u32 + 1);
                while too_long - fits > 1 {
                    let middle = fits.midpoint(too_long);
                    if at(middle) <= most { fits = middle } else { too_long = middle }
                }
                at(fits)
            }),
            Self::Grid(budget) => shape.map_or(budget, |shape| grid(shape, budget)),
            Self::Crops => {
                let shape = shape.unwrap_or((3072.0, 384.0));
                let (width, height) = shrunk(shape, 3072.0 / shape.0.max(shape.1));
                let crop = (width.min(height) / 1.5).floor().clamp(256.0, 768.0);
                258 * (1 + if width.max(height) > 384.0 { squares((width, height), crop) } else { 0 })
            }
            Self::LlamaTiles => match shape.map_or(16, |shape| squares(shape, 336.0).min(16)) {
                1 => 145,
                tiles => 145 * (tiles + 1),
            },
        }
    }
}

pub(super) fn grid((width, height): Shape, budget: u64) -> u64 {
    let side = |ratio: f64| ((budget as f64 * ratio).sqrt() as u64).clamp(1, budget);
    side(width / height) * side(height / width)
}

/// An image over the budget is shrunk to its area, then until one side is a whole number of patches.
fn openai_patches(shape: Shape, most: u64) -> u64 {
    let whole = squares(shape, 32.0);
    if whole <= most {
        return whole;
    }
    let scale = (most as f64 / (shape.0 * shape.1)).sqrt();
    let to_whole = |pixels: f64| (pixels * scale).floor().max(1.0) * 32.0 / pixels;
    squares(shrunk(shape, to_whole(shape.0).min(to_whole(shape.1))), 32.0).min(most)
}

/// Images are never enlarged.
fn shrunk((width, height): Shape, scale: f64) -> Shape {
    let side = |pixels: f64| (pixels * scale.min(1.0)).round().max(1.0);
    (side(width), side(height))
}

fn squares((width, height): Shape, side: f64) -> u64 {
    ((width / side).ceil() * (height / side).ceil()) as u64
}
