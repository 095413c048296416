//! How each peer is found, built and run.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};

/// The commands are words with single spaces between them, run in the folder of the build. `env` replaces itself with
/// the program that it starts, so that program is what is measured.
struct Peer {
    name: &'static str,
    source: &'static str,
    version: &'static str,
    build: &'static str,
    run: &'static str,
    run_tuned: &'static str,
}

static PEERS: [Peer; 3] = [
    Peer {
        name: "HotSpot",
        source: "Main.java",
        version: "javac --version",
        build: "javac Main.java",
        run: "java -cp . Main",
        // An older JDK has no compact headers, and ignores that option.
        run_tuned: "java -XX:+IgnoreUnrecognizedVMOptions -XX:+UseSerialGC -XX:+UseTransparentHugePages \
                    -XX:+UseCompactObjectHeaders -Xmn600m -cp . Main",
    },
    Peer {
        name: "OCaml",
        source: "main.ml",
        version: "ocamlopt -version",
        build: "ocamlopt -inline 100 main.ml -o main-ocaml",
        run: "env -u OCAMLRUNPARAM ./main-ocaml",
        run_tuned: "env OCAMLRUNPARAM=s=32M,o=400 ./main-ocaml",
    },
    Peer {
        name: "Go",
        source: "main.go",
        version: "go version",
        build: "go build -o main-go main.go",
        run: "env -u GOGC ./main-go",
        run_tuned: "env GOGC=800 ./main-go",
    },
];

pub struct Installed {
    /// From `$PEERS`.
    prefix: Option<PathBuf>,
    peers: Vec<&'static Peer>,
}

impl Installed {
    /// Says on standard error what it finds.
    pub fn find() -> Installed {
        let prefix = env::var_os("PEERS").and_then(|prefix| std::path::absolute(prefix).ok());
        let mut installed = Installed { prefix, peers: Vec::new() };
        for peer in &PEERS {
            match installed.command(peer.version, Path::new(".")).output() {
                Ok(answer) if answer.status.success() => {
                    eprintln!("{}: {}", peer.name, String::from_utf8_lossy(&answer.stdout).trim());
                    installed.peers.push(peer);
                }
                _ => eprintln!("{}: left out, since `{}` does not work", peer.name, peer.version),
            }
        }
        installed
    }

    /// The names of the commands that [`Self::build`] gives.
    pub fn settings(&self) -> Vec<String> {
        self.peers.iter().flat_map(|peer| [peer.name.to_owned(), format!("{} tuned", peer.name)]).collect()
    }

    /// Builds a workload in `scratch`, and gives the commands that run it: each peer's default, then its tuned one.
    pub fn build(&self, workload: &Path, scratch: &Path) -> Result<Vec<Command>> {
        let mut commands = Vec::new();
        for peer in &self.peers {
            fs::copy(workload.join(peer.source), scratch.join(peer.source))?;
            let built = self.command(peer.build, scratch).output()?;
            ensure!(built.status.success(), "`{}` failed:\n{}", peer.build, String::from_utf8_lossy(&built.stderr));
            commands.extend([peer.run, peer.run_tuned].map(|line| self.command(line, scratch)));
        }
        Ok(commands)
    }

    /// A line of words with single spaces between them, which finds the peers' tools.
    pub fn command(&self, line: &str, folder: &Path) -> Command {
        let words: Vec<&str> = line.split(' ').collect();
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(folder);
        if let Some(prefix) = &self.prefix {
            let mut search = prefix.join("bin:").into_os_string();
            search.push(env::var_os("PATH").unwrap_or_default());
            command.env("PATH", search);
            // conda's OCaml finds its library only so.
            command.envs(Some(("OCAMLLIB", prefix.join("lib/ocaml"))).filter(|(_, library)| library.is_dir()));
        }
        command
    }
}
