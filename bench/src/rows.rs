//! What is measured, and the targets.

use crate::measure::Side;
use crate::protocol::{Access, Amount, Backlog, EglObject, Frame, Object, Workload};
use crate::stack::Stack;

const UHD: Object = Object::Texture(3840, 2160);
const TINY: Object = Object::Texture(64, 64);
const FULL_HD: Object = Object::Texture(1920, 1080);
const PAGE: Object = Object::Buffer(4096);
const LARGE: Object = Object::Buffer(32 << 20);

pub struct Row {
    /// Rows with the same name are selected together.
    pub name: &'static str,
    pub title: String,
    pub measure: Measure,
    pub target: Target,
    /// Whether a timed row is also counted, which takes several seconds for each side.
    pub has_counts: bool,
}

pub enum Measure {
    /// The first side against the second.
    Time([Side; 2]),
    Instructions([Side; 2]),
    Amount(Stack, Amount),
}

#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
    /// At most this whole number. Bookkeeping and padding round away.
    Amount(f64),
    Report,
}

impl Target {
    pub fn is_met(self, value: f64) -> bool {
        match self {
            Self::AtMost(limit) => value <= limit,
            Self::AtLeast(limit) => value >= limit,
            Self::Amount(count) => value <= count + 0.1,
            Self::Report => true,
        }
    }
}

impl Row {
    pub fn sides(&self) -> &[Side] {
        match &self.measure {
            Measure::Time(sides) | Measure::Instructions(sides) => sides,
            Measure::Amount(..) => &[],
        }
    }

    pub fn stack(&self) -> &Stack {
        match &self.measure {
            Measure::Time([side, _]) | Measure::Instructions([side, _]) => &side.stack,
            Measure::Amount(stack, _) => stack,
        }
    }

    fn without_counts(self) -> Self {
        Self {
            has_counts: false,
            ..self
        }
    }
}

fn side(label: &'static str, stack: &Stack, workload: Workload) -> Side {
    Side {
        label,
        stack: stack.clone(),
        workload,
    }
}

fn timed(name: &'static str, title: &str, target: Target, sides: [Side; 2]) -> Row {
    Row {
        name,
        title: title.into(),
        measure: Measure::Time(sides),
        target,
        has_counts: true,
    }
}

fn counted(name: &'static str, title: &str, target: Target, sides: [Side; 2]) -> Row {
    Row {
        name,
        title: format!("{title}, in instructions"),
        measure: Measure::Instructions(sides),
        target,
        has_counts: true,
    }
}

fn amount(name: &'static str, title: &str, target: Target, stack: Stack, amount: Amount) -> Row {
    // Otherwise the C library would keep large blocks after they are freed.
    let stack = stack.with("MALLOC_MMAP_THRESHOLD_", "131072");
    Row {
        name,
        title: title.into(),
        measure: Measure::Amount(stack, amount),
        target,
        has_counts: false,
    }
}

fn frame(object: Object) -> Workload {
    Workload::Shared(Frame::on(object))
}

/// A frame without the launch.
fn hand_over(object: Object) -> Workload {
    Workload::Shared(Frame {
        launches: false,
        ..Frame::on(object)
    })
}

fn zero_copy(rig: &'static str) -> Stack {
    Stack::on(rig).route("zero-copy")
}

fn intel(device: &'static str) -> Stack {
    Stack::on("intel").latest().with("SIM_DEVICE", device)
}

pub fn all() -> Vec<Row> {
    let mut rows = Vec::new();
    rows.extend(["soft", "layer"].map(size));
    rows.push(against_rusticl());
    rows.extend([true, false].map(objects));
    rows.extend(["soft", "layer"].map(against_hand));
    rows.extend(slow_routes());
    rows.extend(shared_anew());
    rows.extend(resized());
    rows.extend([EglObject::Fence, EglObject::Image].map(egl));
    rows.extend(intel_frames());
    rows.extend([intel_launches(), over_intel()]);
    rows.extend(in_place());
    rows.extend(backlogs());
    rows.extend(queued());
    rows.extend([layer(), first(), alive()]);
    rows.extend(memory());
    rows.extend(["soft", "intel"].map(cache));
    rows
}

fn size(rig: &'static str) -> Row {
    let stack = zero_copy(rig);
    let sides = [
        side("4K", &stack, hand_over(UHD)),
        side("64x64", &stack, hand_over(TINY)),
    ];
    timed(
        "size",
        "zero-copy acquire + release + finish, 4K against 64x64",
        Target::AtMost(1.2),
        sides,
    )
}

fn against_rusticl() -> Row {
    let sides = [
        side("zeglass", &zero_copy("soft").latest(), hand_over(UHD)),
        side("rusticl", &Stack::on("rusticl").latest(), hand_over(UHD)),
    ];
    timed(
        "rusticl",
        "the same at 4K against rusticl on the same Mesa",
        Target::AtMost(0.5),
        sides,
    )
}

fn objects(launches: bool) -> Row {
    let sides = [("16", 16), ("1", 1)].map(|(label, count)| {
        let frame = Frame {
            launches,
            acquired: count,
            alive: count,
            ..Frame::on(TINY)
        };
        side(label, &zero_copy("soft"), Workload::Shared(frame))
    });
    let (title, target) = match launches {
        true => (
            "frame with 16 objects in one acquire against 1",
            Target::AtMost(3.0),
        ),
        false => ("the same without the launch", Target::Report),
    };
    timed("objects", title, target, sides)
}

fn against_hand(rig: &'static str) -> Row {
    let sides = [
        side(
            "by hand",
            &Stack::on(rig),
            Workload::ByHand(LARGE, Access::ReadWrite),
        ),
        side("zero-copy", &zero_copy(rig), frame(LARGE)),
    ];
    timed(
        "by-hand",
        "frame on a 32 MB buffer, times faster than by hand",
        Target::AtLeast(60.0),
        sides,
    )
}

fn slow_routes() -> [Row; 5] {
    let row = |route, rig, (object, access), what: &str, target| {
        let (stack, frame) = (
            Stack::on(rig),
            Frame {
                access,
                ..Frame::on(object)
            },
        );
        let sides = [
            side(route, &stack.clone().route(route), Workload::Shared(frame)),
            side("by hand", &stack, Workload::ByHand(object, access)),
        ];
        timed(
            route,
            &format!("`{route}` route, {what}, against by hand"),
            target,
            sides,
        )
    };
    let (texture, read_only) = ((UHD, Access::ReadWrite), (UHD, Access::ReadOnly));
    let buffer = (LARGE, Access::ReadWrite);
    [
        row("copy", "stock", texture, "4K texture", Target::AtMost(0.6)),
        row(
            "copy",
            "stock",
            read_only,
            "read-only 4K texture",
            Target::Report,
        ),
        row("copy", "soft", buffer, "32 MB buffer", Target::AtMost(0.6)).without_counts(),
        row("staged", "soft", texture, "4K texture", Target::AtMost(0.4)).without_counts(),
        row(
            "staged",
            "layer",
            texture,
            "4K texture",
            Target::AtMost(0.6),
        )
        .without_counts(),
    ]
}

/// No route is forced here or in [`resized`], since that would skip the canary.
fn shared_anew() -> [Row; 3] {
    let cases = [
        ("soft", 640, 480, 0.25),
        ("soft", 1920, 1080, 0.05),
        ("stock", 640, 480, 0.9),
    ];
    cases.map(|(rig, width, height, limit)| {
        let (stack, object) = (Stack::on(rig), Object::Texture(width, height));
        let sides = [
            side("shared", &stack, Workload::SharedAnew(width, height)),
            side(
                "by hand",
                &stack,
                Workload::ByHand(object, Access::ReadWrite),
            ),
        ];
        let title =
            format!("unsized {width}x{height} texture shared in each frame, against by hand");
        timed("anew", &title, Target::AtMost(limit), sides).without_counts()
    })
}

fn resized() -> [Row; 3] {
    let stack = Stack::on("soft");
    let sides = [("shared", true), ("GL alone", false)]
        .map(|(label, is_shared)| side(label, &stack, Workload::Resized { is_shared }));
    let title = "texture of a new size, shared and used once, against GL making it";
    let more =
        |title, limit, what| amount("resize", title, Target::Amount(limit), stack.clone(), what);
    [
        timed("resize", title, Target::AtMost(5.0), sides).without_counts(),
        more("its waits for the device", 4.0, Amount::ResizedWaits),
        more(
            "the memory that sharing it adds at the peak",
            1.0,
            Amount::ResizedPeak,
        ),
    ]
}

fn egl(made: EglObject) -> Row {
    let sides = [("alone", false), ("beside another", true)].map(|(label, keeps_another)| {
        side(
            label,
            &Stack::on("soft"),
            Workload::Egl {
                made,
                keeps_another,
            },
        )
    });
    let what = match made {
        EglObject::Fence => "fence",
        EglObject::Image => "image",
    };
    let title = format!("EGL {what} in each frame, against the same while an image is shared");
    timed("egl", &title, Target::AtMost(1.5), sides).without_counts()
}

fn against_intel(stack: Stack, workload: Workload) -> [Side; 2] {
    [
        side("zeglass", &stack.clone().route("zero-copy"), workload),
        side("Intel", &stack.with("SIM_OPENCL", "intel"), workload),
    ]
}

fn intel_frames() -> Vec<Row> {
    let (mut rows, target) = (Vec::new(), Target::AtMost(0.85));
    for device in ["tgl", "lnl"] {
        for (what, object) in [("32 MB buffer", LARGE), ("1080p texture", FULL_HD)] {
            let sides = against_intel(intel(device), frame(object));
            let title = format!("frame on a {what} against Intel's OpenCL driver");
            rows.push(timed("intel-frame", &title, target, sides.clone()));
            rows.push(counted("intel-frame", "the same", target, sides));
        }
    }
    rows
}

fn intel_launches() -> Row {
    let sides = against_intel(intel("tgl"), Workload::Launches(10_000));
    let title = "10,000 empty launches against Intel's OpenCL driver";
    timed("intel-launch", title, Target::AtMost(1.0), sides)
}

fn over_intel() -> Row {
    let sides = [("layer", "layer"), ("Intel", "intel")].map(|(label, opencl)| {
        side(
            label,
            &intel("tgl").with("SIM_OPENCL", opencl),
            frame(LARGE),
        )
    });
    let title = "frame on a 32 MB buffer, the layer over Intel's driver against it alone";
    timed("intel-layer", title, Target::AtMost(1.2), sides)
}

fn in_place() -> Vec<Row> {
    let cases = [
        ("a mapping of 32 MB", Amount::Mapped(LARGE.bytes())),
        (
            "32 MB of `CL_MEM_USE_HOST_PTR`",
            Amount::HostPointer(LARGE.bytes()),
        ),
    ];
    let mut rows = Vec::new();
    for (title, what) in cases {
        let theirs = intel("tgl").with("SIM_OPENCL", "intel");
        let same = "the same on Intel's OpenCL driver";
        rows.push(amount(
            "in-place",
            title,
            Target::Amount(0.0),
            intel("tgl"),
            what,
        ));
        rows.push(amount("in-place", same, Target::Report, theirs, what));
    }
    rows
}

fn backlogs() -> Vec<Row> {
    let cases = [
        ("the user events", Backlog::UserEvents),
        ("the held commands", Backlog::HeldCommands),
        ("the length of a wait list", Backlog::WaitList),
    ];
    let mut rows = Vec::new();
    for (what, backlog) in cases {
        let row = |title: &str, stack: Stack, few: usize, target| {
            let sides = [("many", 10 * few), ("few", few)]
                .map(|(label, count)| side(label, &stack, Workload::Backlog(backlog, count)));
            timed("backlog", title, target, sides).without_counts()
        };
        let (title, target) = (format!("ten times {what}"), Target::AtMost(12.0));
        // PoCL's own work on out-of-order markers grows with the cube of their number.
        let few = if backlog == Backlog::HeldCommands {
            30
        } else {
            300
        };
        let alone = Stack::on("stock").without_layer();
        rows.push(row(&title, Stack::on("soft"), 300, target));
        rows.push(row(&title, Stack::on("stock"), few, target));
        rows.push(row("the same on PoCL alone", alone, few, Target::Report));
    }
    rows
}

/// The target is the bound on a queue's pinned memory.
fn queued() -> [Row; 2] {
    let cases = [
        ("100 frames of 1080p on `copy`", Amount::QueuedFrames(100)),
        ("70,000 small writes", Amount::QueuedWrites(70_000)),
    ];
    cases.map(|(what, work)| {
        let (title, stack) = (
            format!("peak of memory for {what}, queued ahead"),
            Stack::on("soft"),
        );
        amount(
            "queued",
            &title,
            Target::Amount(256.0),
            stack.route("copy"),
            work,
        )
    })
}

fn layer() -> Row {
    let stack = Stack::on("layer");
    let sides = [
        side("layer", &stack, Workload::PlainCalls),
        side("none", &stack.clone().without_layer(), Workload::PlainCalls),
    ];
    let title = "OpenCL calls without GL, layer against none";
    counted("layer", title, Target::AtMost(1.02), sides)
}

/// No route is forced, since that would skip the canary.
fn first() -> Row {
    let stack = Stack::on("soft");
    let sides = [
        side("first", &stack, Workload::FirstFrame(FULL_HD)),
        side("steady", &stack, frame(FULL_HD)),
    ];
    timed(
        "first",
        "first frame at 1080p, with its canary, against the hundredth",
        Target::Report,
        sides,
    )
    // Only a part of a first frame's step is timed.
    .without_counts()
}

fn alive() -> Row {
    let sides = [("10,000", 10_000), ("10", 10)].map(|(label, alive)| {
        side(
            label,
            &zero_copy("soft"),
            Workload::Shared(Frame {
                alive,
                ..Frame::on(PAGE)
            }),
        )
    });
    timed(
        "alive",
        "frame with 10,000 shared objects alive against 10",
        Target::AtMost(1.1),
        sides,
    )
}

fn memory() -> impl Iterator<Item = Row> {
    let exporting = || vec![Stack::on("soft"), Stack::on("layer"), Stack::on("intel")];
    let routes = [
        ("zero-copy", 0.0, exporting()),
        (
            "copy",
            1.0,
            [exporting(), vec![Stack::on("stock")]].concat(),
        ),
        ("staged", 1.0, vec![Stack::on("soft"), Stack::on("layer")]),
        // No canary passes there, so the device keeps an image of its own.
        ("staged", 2.0, vec![Stack::on("intel")]),
    ];
    routes.into_iter().flat_map(|(route, images, stacks)| {
        let title = format!("memory held for a 4K texture, `{route}`");
        let (target, what) = (Target::Amount(images), Amount::Shared(UHD));
        (stacks.into_iter())
            .map(move |stack| amount("memory", &title, target, stack.route(route), what))
    })
}

fn cache(rig: &'static str) -> Row {
    let sides = [("first", false), ("cached", true)]
        .map(|(label, is_cached)| side(label, &Stack::on(rig), Workload::Build { is_cached }));
    timed(
        "cache",
        "second build from the cache, times faster than the first",
        Target::AtLeast(10.0),
        sides,
    )
    // The compiler runs in another process.
    .without_counts()
}
