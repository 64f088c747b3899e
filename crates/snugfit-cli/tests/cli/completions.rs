use crate::run;

#[test]
fn the_script_knows_the_commands_and_their_flags() {
    let finished = run("completions bash", "");
    assert_eq!(finished.status, 0);
    assert!(finished.stdout.contains("diagnose") && finished.stdout.contains("--cut-user-input"));
    run("completions nosuch", "").assert_fails(2, "zsh");
}
