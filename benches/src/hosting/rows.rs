//! What is compared. Each program of `benches/hosting/` does as many operations as its last argument says, and prints how
//! many it did.

/// The commands are words with single spaces between them, run in a copy of that folder. `sidle` is the build under test.
pub struct Program {
    pub name: &'static str,
    pub build: &'static [&'static str],
    pub run: &'static str,
    /// How many operations take a second or so.
    pub count: u64,
}

pub struct Row {
    pub ours: Program,
    pub other: Program,
    /// The most that the ratio of their times should be.
    pub goal: f64,
}

pub const ROWS: &[Row] = &[
    Row {
        ours: Program {
            name: "A node with a constant layout",
            run: "sidle run --link main.ll --link nodes.ll node_layout.ll",
            ..RECORDS
        },
        other: RECORDS,
        goal: 1.2,
    },
    Row {
        ours: Program {
            name: "A node with a layout from run time",
            run: "sidle run --link main.ll --link nodes.ll node_run_time_layout.ll",
            ..RECORDS
        },
        other: RECORDS,
        goal: 2.0,
    },
    Row {
        ours: Program { name: "Mutual tail calls", run: "sidle run --link main.ll tail_calls.ll", ..QUICK },
        other: Program { name: "A plain loop", run: "sidle run --link main.ll loop.ll", ..QUICK },
        goal: 1.5,
    },
    Row {
        ours: Program { name: "An `invoke` that does not throw", run: "sidle run --link main.ll invoke.ll", ..QUICK },
        other: Program { name: "A `call`", run: "sidle run --link main.ll call.ll", ..QUICK },
        goal: 1.02,
    },
    Row {
        ours: Program {
            name: "A throw through ten frames",
            build: &[],
            run: "sidle run --link main.ll throw.ll",
            count: 10_000_000,
        },
        other: Program {
            name: "HotSpot's",
            build: &["javac Throw.java"],
            run: "java -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Throw::descend -cp . Throw",
            count: 1_000_000,
        },
        goal: 1.0,
    },
    Row {
        ours: Program {
            name: "A leaf call of C",
            run: "sidle run --link main.ll --link libstep.so c_leaf.ll",
            ..C_CALL
        },
        other: Program {
            name: "C's",
            build: &[BUILD_LIBRARY, "cc -O2 -fno-plt c_call.c ./libstep.so -o c_call"],
            run: "env ./c_call",
            ..C_CALL
        },
        goal: 1.2,
    },
    Row { ours: C_CALL, other: CGO, goal: 1.0 / 3.0 },
    Row {
        ours: C_CALL,
        other: Program {
            name: "JNI's",
            build: &["cc -O2 -shared -fPIC jni_step.c -o libjni_step.so", "javac Jni.java"],
            run: "java --enable-native-access=ALL-UNNAMED -Djava.library.path=. -cp . Jni",
            count: 100_000_000,
        },
        goal: 1.0 / 3.0,
    },
    Row {
        ours: Program {
            name: "A callback from C",
            run: "sidle run --link main.ll --link libstep.so callback.ll",
            count: 50_000_000,
            ..C_CALL
        },
        other: Program { run: "env ./cgo back", count: 10_000_000, ..CGO },
        goal: 1.0,
    },
];

/// Allocation and collection together.
const RECORDS: Program = Program {
    name: "A record",
    build: &[],
    run: "sidle run --link main.ll --link nodes.ll node_record.ll",
    count: 200_000_000,
};

const CGO: Program = Program {
    name: "cgo's",
    build: &["env CGO_ENABLED=1 CC=cc go build -o cgo cgo.go"],
    run: "env ./cgo call",
    count: 20_000_000,
};

const BUILD_LIBRARY: &str = "cc -O2 -shared -fPIC step.c -o libstep.so";

const C_CALL: Program = Program {
    name: "A call of C that may block",
    build: &[BUILD_LIBRARY],
    run: "sidle run --link main.ll --link libstep.so c_call.ll",
    count: 400_000_000,
};

/// For an operation of a nanosecond or two, in a program that needs no build.
const QUICK: Program = Program { name: "", build: &[], run: "", count: 600_000_000 };
