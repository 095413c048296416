/* step.c, as JNI calls it. It uses nothing of <jni.h>. */
long Java_Jni_step(void *environment, void *class, long done) {
    (void)environment;
    (void)class;
    return done + 1;
}
