/** Calls a function of a shared library through JNI. */
final class Jni {
    private Jni() {}

    private static native long step(long done);

    @SuppressWarnings("restricted")
    public static void main(String[] args) {
        System.loadLibrary("jni_step");
        long count = Long.parseLong(args[0]);
        long done = 0;
        while (done != count) {
            done = step(done);
        }
        System.out.println(done);
    }
}
