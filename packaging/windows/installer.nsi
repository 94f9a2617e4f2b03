; The per-user installer. make_app.py defines the names in capitals that are not defined here.

; Debian's NSIS can make a 64-bit installer, which Wine runs with no 32-bit half.
!if /FileExists "${NSISDIR}/Stubs/lzma_solid-amd64-unicode"
  Target amd64-unicode
!else
  Unicode true
!endif
SetCompressor /SOLID ${COMPRESSOR}
RequestExecutionLevel user
ManifestDPIAware true
AllowSkipFiles off

!include MUI2.nsh
!include Win\COM.nsh
!include Win\Propkey.nsh
!include WinVer.nsh

!define WINDOWS_KEY "Software\Microsoft\Windows\CurrentVersion"
!define UNINSTALL_KEY "${WINDOWS_KEY}\Uninstall\${APP_ID}"
!define APP "$INSTDIR\${TITLE}.exe"
!define CLI "$INSTDIR\${COMMAND}.exe"
; The folder is on the PATH, where a plain "uninstall" would be a trap.
!define UNINSTALLER "$INSTDIR\Uninstall ${TITLE}.exe"
!define SHORTCUT "$SMPROGRAMS\${TITLE}.lnk"
!define BROADCAST_WAIT_MS 1000

Name "${TITLE}"
OutFile "${INSTALLER}"
BrandingText "${TITLE} ${VERSION}"
InstallDir "$LOCALAPPDATA\Programs\${TITLE}"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" InstallLocation

!define MUI_ICON "${ARTWORK}/icon.ico"
!define MUI_UNICON "${ARTWORK}/icon.ico"
!define MUI_WELCOMEFINISHPAGE_BITMAP "${ARTWORK}/welcome.bmp"
!define MUI_WELCOMEPAGE_TITLE "Install ${TITLE} ${VERSION}"
!define MUI_WELCOMEPAGE_TEXT "An alarm for Codex and Claude Code sessions that rings only when \
  you are needed.$\n$\nIt is installed for you alone, and the ${COMMAND} command is added to \
  your PATH.$\n$\nIf it is already running, it is stopped first and your settings are kept. \
  Sessions that use the Warden then have to reconnect."
!define MUI_FINISHPAGE_TITLE "${TITLE} is installed"
!define MUI_FINISHPAGE_TEXT "It lives in the notification area of the taskbar, where Windows may \
  hide it behind the arrow."
!define MUI_FINISHPAGE_RUN "${APP}"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "${TITLE} is removed, with its login entry and what it added \
  to Codex and Claude Code. Your settings are kept."
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

Var WasRunning

; Leaves the exit status in $0.
!macro Ask ARGUMENTS
  nsExec::ExecToLog '"${CLI}" ${ARGUMENTS}'
  Pop $0
!macroend

!macro ChangePath STEP
  !insertmacro Ask "--installer-step ${STEP}"
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=${BROADCAST_WAIT_MS}
!macroend

Function .onInit
  ${IfNot} ${AtLeastWin10}
    MessageBox MB_ICONSTOP "${TITLE} needs Windows 10 or later." /SD IDOK
    Abort
  ${EndIf}
FunctionEnd

; With the app's id on it, the taskbar takes the shortcut and the windows for one app.
Function MakeShortcut
  !insertmacro ComHlpr_CreateInProcInstance ${CLSID_ShellLink} ${IID_IShellLink} r0 ""
  ${If} $0 P<> 0
    ${IShellLink::SetPath} $0 '("${APP}")'
    ${IUnknown::QueryInterface} $0 '("${IID_IPropertyStore}",.r1)'
    ${If} $1 P<> 0
      System::Call '*${SYSSTRUCT_PROPERTYKEY}(${PKEY_AppUserModel_ID})p.r2'
      System::Call 'shlwapi::SHStrDupW(w "${APP_ID}", *p.r4)'
      System::Call '*${SYSSTRUCT_PROPVARIANT}(${VT_LPWSTR},,p r4)p.r3'
      ${IPropertyStore::SetValue} $1 '($2,$3)'
      ${IPropertyStore::Commit} $1 ""
      ${IUnknown::Release} $1 ""
      System::Call 'ole32::CoTaskMemFree(p r4)'
      System::Free $2
      System::Free $3
    ${EndIf}
    ${IUnknown::QueryInterface} $0 '("${IID_IPersistFile}",.r1)'
    ${If} $1 P<> 0
      ${IPersistFile::Save} $1 '("${SHORTCUT}",1)'
      ${IUnknown::Release} $1 ""
    ${EndIf}
    ${IUnknown::Release} $0 ""
  ${EndIf}
FunctionEnd

Section Install
  ${If} ${FileExists} "${APP}"
    ClearErrors
    FileOpen $0 "${APP}" a ; A running program cannot be opened for writing
    ${If} ${Errors}
      StrCpy $WasRunning yes
    ${Else}
      FileClose $0
    ${EndIf}
    !insertmacro Ask "--installer-step stop"
    RMDir /r "$INSTDIR\_internal"
  ${EndIf}

  SetOutPath $INSTDIR
  File /r "${FOLDER}\*"
  WriteUninstaller "${UNINSTALLER}"
  Call MakeShortcut
  !insertmacro ChangePath add-to-path

  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName "${TITLE}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "${APP}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" Publisher "${TITLE} contributors"
  WriteRegStr HKCU "${UNINSTALL_KEY}" InstallLocation $INSTDIR
  WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"${UNINSTALLER}"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" QuietUninstallString '"${UNINSTALLER}" /S'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" EstimatedSize ${SIZE_KIB}
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1

  ; Nobody sees a silent upgrade, so nobody would notice that the alarm was left off.
  ${If} ${Silent}
  ${AndIf} $WasRunning == yes
    Exec '"${APP}"'
  ${EndIf}
SectionEnd

Section Uninstall
  !insertmacro Ask "setup --remove --yes"
  ${If} $0 != 0
    SetDetailsView show
    MessageBox MB_ICONEXCLAMATION "Not all of ${TITLE}'s entries could be taken out of Codex's \
      and Claude Code's settings. The details name the files." /SD IDOK
  ${EndIf}
  !insertmacro ChangePath remove-from-path
  !insertmacro Ask "--installer-step stop"

  DeleteRegValue HKCU "${WINDOWS_KEY}\Run" "${TITLE}"
  DeleteRegValue HKCU "${WINDOWS_KEY}\Explorer\StartupApproved\Run" "${TITLE}"
  DeleteRegKey HKCU "Software\Classes\AppUserModelId\${APP_ID}"
  Delete "${SHORTCUT}"
  ; By name, since /D= may have chosen a folder that holds other things.
  RMDir /r "$INSTDIR\_internal"
  Delete "${APP}"
  Delete "${CLI}"
  Delete "${UNINSTALLER}"
  RMDir $INSTDIR
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
SectionEnd
